find_package(TBB REQUIRED)

coreyard_benchmark(fork_join SOURCES fork_join.cpp USES coreyard TBB::tbb)
coreyard_benchmark(add SOURCES add.cpp USES coreyard Threads::Threads)
target_compile_options(add_bench PRIVATE -O3 -march=native)
