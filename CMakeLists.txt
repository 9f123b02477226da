cmake_minimum_required(VERSION 3.24)
project(coreyard VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "The device layer for machine-learning programs on Linux")

option(COREYARD_TESTS "Build the tests and the fake NVIDIA driver" OFF)
option(COREYARD_PYTHON "Build the Python package" OFF)
option(COREYARD_WERROR "Treat warnings as errors" OFF)
set(COREYARD_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread or address,undefined")

include(GNUInstallDirs)
include(cmake/build_settings.cmake)

find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.8)

add_subdirectory(src)
include(cmake/install.cmake)

if(COREYARD_PYTHON)
  add_subdirectory(python)
endif()

if(COREYARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
