coreyard_module(plan SOURCES backend_choice.cpp USES coreyard_machine_file)
