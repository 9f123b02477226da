add_library(fake_nvidia_common OBJECT controls.cpp hardware.cpp)
target_include_directories(fake_nvidia_common PUBLIC .)
target_link_libraries(fake_nvidia_common PUBLIC coreyard_machine_file nvidia_headers)

# <build>/fake-nvidia/libFILE.so.1, which exports only the driver's entry points.
function(fake_nvidia_library target file)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE fake_nvidia_common)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-nvidia)
endfunction()

fake_nvidia_library(fake_nvml nvidia-ml nvml.cpp)
fake_nvidia_library(fake_cuda cuda
  cuda/call.cpp cuda/contexts.cpp cuda/devices.cpp cuda/errors.cpp cuda/kernels.cpp
  cuda/memory.cpp cuda/state.cpp cuda/streams.cpp cuda/virtual_memory.cpp cuda/visibility.cpp)
# As one unit, it parses cuda.h once.
set_target_properties(fake_cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Python cannot load a library that was built with a sanitizer.
if(NOT COREYARD_SANITIZE)
  set(here ${CMAKE_CURRENT_SOURCE_DIR})
  set(interview ${Python3_EXECUTABLE} -B ${here}/interview.py ${here}/h100_answers.json)
  add_test(NAME fake_nvidia.features COMMAND ${Python3_EXECUTABLE} -B ${here}/features_test.py)
  add_test(NAME fake_nvidia.answers_as_an_h100 COMMAND ${interview})
  set_property(TEST fake_nvidia.features fake_nvidia.answers_as_an_h100 PROPERTY ENVIRONMENT
    LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-nvidia FAKE_NVIDIA_MACHINE=${here}/h100.json)
  add_test(NAME fake_nvidia.real_driver_agrees COMMAND ${interview})
  set_tests_properties(fake_nvidia.real_driver_agrees PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endif()
