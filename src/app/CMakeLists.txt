coreyard_module(app SOURCES check.cpp devices.cpp exercise.cpp USES coreyard_runtime)
