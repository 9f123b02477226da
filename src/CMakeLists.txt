add_subdirectory(base)
add_subdirectory(vendor)
add_subdirectory(backends)
