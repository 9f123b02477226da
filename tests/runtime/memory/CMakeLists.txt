find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

coreyard_test_program(pool
  SOURCES figures_test.cpp growth_test.cpp host_test.cpp placement_test.cpp pool_test.cpp
          stream_order_test.cpp
  USES coreyard_backends coreyard_pool ${RAPIDCHECK_LIBRARY})
target_compile_definitions(pool_test PRIVATE
  TRACES_DIR="${PROJECT_SOURCE_DIR}/../shared/data/traces")
add_dependencies(pool_test fake_cuda)

add_test(NAME pool.placement COMMAND pool_test --gtest_filter=Placement.*)
add_test(NAME pool.traces COMMAND pool_test --gtest_filter=PoolTraces.*)
add_test(NAME pool.rules COMMAND pool_test --gtest_filter=-Placement.*:PoolTraces.*:PoolOnDevice.*)
foreach(backend cpu opencl fake_cuda real_cuda)
  add_test(NAME pool.${backend} COMMAND pool_test --gtest_filter=*/${backend})
endforeach()

set_property(TEST pool.placement PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=200")
set_tests_properties(pool.traces PROPERTIES SKIP_REGULAR_EXPRESSION "No recorded traces")
set_property(TEST pool.opencl PROPERTY ENVIRONMENT
  POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl-cache
  LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/backends/pocl_leaks.supp)
set_property(TEST pool.fake_cuda PROPERTY ENVIRONMENT
  LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/fake-nvidia
  FAKE_NVIDIA_MACHINE=${PROJECT_SOURCE_DIR}/tests/machines/two_t4.json)
set_tests_properties(pool.fake_cuda PROPERTIES FAIL_REGULAR_EXPRESSION "No fake NVIDIA GPU")
set_tests_properties(pool.real_cuda PROPERTIES
  LABELS gpu SKIP_REGULAR_EXPRESSION "No real NVIDIA GPU")
