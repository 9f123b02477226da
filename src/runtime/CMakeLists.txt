add_subdirectory(memory)
add_subdirectory(threads)

coreyard_module(runtime SOURCES targets.cpp USES coreyard_backends coreyard_machine coreyard_plan)
