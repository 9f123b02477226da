coreyard_module(plan
  SOURCES backend_choice.cpp cores.cpp device_plan.cpp device_spec.cpp placement.cpp
  USES coreyard_machine_file)
