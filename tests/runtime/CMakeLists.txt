add_subdirectory(memory)
add_subdirectory(threads)
