include(CMakePackageConfigHelpers)

# Libraries from outside the system's folders, such as conda's, must be found after installing too.
set_target_properties(coreyard coreyard_program coreyard-probe PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS coreyard_program)
# Not CMAKE_INSTALL_LIBEXECDIR: the library finds the probe by this relative path.
install(TARGETS coreyard-probe DESTINATION libexec/coreyard)
install(TARGETS coreyard EXPORT coreyard)
install(DIRECTORY include/coreyard TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/coreyard)
install(EXPORT coreyard NAMESPACE coreyard:: FILE coreyardConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(coreyardConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/coreyardConfigVersion.cmake DESTINATION ${package_folder})
