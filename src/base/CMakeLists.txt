coreyard_module(base
  SOURCES backend_names.cpp cpu_list.cpp files.cpp shared_library.cpp sizes.cpp text.cpp version.cpp
  USES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS COREYARD_VERSION="${PROJECT_VERSION}")
