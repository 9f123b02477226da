coreyard_module(base
  SOURCES backend_names.cpp cpu_list.cpp encoding.cpp environment.cpp files.cpp json.cpp
          shared_library.cpp sizes.cpp subprocess.cpp text.cpp version.cpp
  USES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS COREYARD_VERSION="${PROJECT_VERSION}")
