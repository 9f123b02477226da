coreyard_test_program(backends
  SOURCES add_test.cpp cpu_test.cpp cuda_test.cpp lifetime_test.cpp memory_test.cpp
          opencl_test.cpp ptx_test.cpp stream_test.cpp
  USES coreyard_backends)
target_compile_definitions(backends_test PRIVATE NVIDIA_DIR="${COREYARD_NVIDIA_DIR}"
                           MACHINES_DIR="${PROJECT_SOURCE_DIR}/tests/machines")
add_dependencies(backends_test fake_cuda)

add_test(NAME backends.ptx COMMAND backends_test --gtest_filter=Ptx.*)
foreach(backend cpu opencl fake_cuda real_cuda)
  add_test(NAME backends.${backend} COMMAND backends_test --gtest_filter=*/${backend})
endforeach()

set_property(TEST backends.opencl PROPERTY ENVIRONMENT
  "POCL_DEVICES=pthread pthread" POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/pocl_leaks.supp)
set_property(TEST backends.fake_cuda PROPERTY ENVIRONMENT
  LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-nvidia
  FAKE_NVIDIA_MACHINE=${PROJECT_SOURCE_DIR}/tests/machines/two_t4.json)
set_tests_properties(backends.fake_cuda PROPERTIES FAIL_REGULAR_EXPRESSION "No fake NVIDIA GPU")
set_tests_properties(backends.real_cuda PROPERTIES
  LABELS gpu SKIP_REGULAR_EXPRESSION "No real NVIDIA GPU")
