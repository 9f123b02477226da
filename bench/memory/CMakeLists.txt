coreyard_benchmark(memory SOURCES memory.cpp USES coreyard ${CMAKE_DL_LIBS})
