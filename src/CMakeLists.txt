add_subdirectory(base)
add_subdirectory(vendor)
add_subdirectory(machine)
add_subdirectory(backends)
