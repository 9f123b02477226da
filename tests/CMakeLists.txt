find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# NVIDIA's headers and assemblers may not be redistributed; ./dev fetches them from PyPI.
set(COREYARD_NVIDIA_DIR "" CACHE PATH "The nvidia/ folder of tools/requirements-nvidia.txt")
if(NOT EXISTS ${COREYARD_NVIDIA_DIR}/cu13/include/nvml.h)
  message(FATAL_ERROR "The tests need NVIDIA's headers in COREYARD_NVIDIA_DIR: run ./dev test")
endif()
add_library(nvidia_headers INTERFACE)
target_include_directories(nvidia_headers SYSTEM INTERFACE ${COREYARD_NVIDIA_DIR}/cu13/include)

# A GoogleTest program, tests/NAME_test. Its sources compile as one unit: parsing GoogleTest again
# for each would take most of the build's time.
function(coreyard_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

add_subdirectory(fake_nvidia)
add_subdirectory(vendor)
add_subdirectory(backends)
add_subdirectory(runtime)

coreyard_test_program(core
  SOURCES base/subprocess_test.cpp base/text_test.cpp machine/device_files_test.cpp
          plan/backend_choice_test.cpp
  USES coreyard_machine coreyard_plan)
target_compile_definitions(core_test PRIVATE FAKE_DIR="${PROJECT_BINARY_DIR}/fake-nvidia"
                                             MACHINES_DIR="${CMAKE_CURRENT_SOURCE_DIR}/machines")
add_dependencies(core_test fake_cuda fake_nvml)
add_test(NAME core COMMAND core_test)

# The tests that drive the built product from outside.
function(coreyard_pytest name)
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT COREYARD_BUILD=${PROJECT_BINARY_DIR})
endfunction()

if(NOT COREYARD_SANITIZE)
  coreyard_pytest(cli cli -m "not gpu")
  coreyard_pytest(cli.real_gpu cli -m gpu)
  set_tests_properties(cli.real_gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "SKIPPED.*No real GPU")
  coreyard_pytest(install install)
endif()
