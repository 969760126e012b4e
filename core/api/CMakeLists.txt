include(CMakePackageConfigHelpers)
tercet_layer(api tercet_session)

# The soname changes only when a program built for an earlier library could stop working.
add_library(libtercet SHARED $<TARGET_OBJECTS:tercet_api>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libtercet PROPERTIES
                      OUTPUT_NAME tercet EXPORT_NAME tercet VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
target_link_libraries(libtercet PRIVATE tercet_session)
target_link_options(libtercet PRIVATE LINKER:--version-script=${exports},--as-needed)
# For its copy of RE2. RPATH, unlike RUNPATH, keeps the host program's search path in force for the
# other libraries, so that a conda Python still gets its own libstdc++.
set_target_properties(libtercet PROPERTIES
                      INSTALL_RPATH $ORIGIN/tercet.libs BUILD_WITH_INSTALL_RPATH ON)
target_link_options(libtercet PRIVATE LINKER:--disable-new-dtags)

install(TARGETS libtercet EXPORT Tercet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES tercet.h TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tercet)
write_basic_package_version_file(TercetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Tercet NAMESPACE Tercet:: FILE TercetConfig.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TercetConfigVersion.cmake DESTINATION ${package})

# Relative paths, since `cmake --install --prefix` and CPack choose the prefix only later.
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tercet.pc.in tercet.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tercet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
