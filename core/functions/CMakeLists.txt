pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
# Only the headers of GEOS: it is loaded when it is first needed.
pkg_check_modules(GEOS REQUIRED geos)
tercet_layer(functions tercet_data PkgConfig::UNICODE)
target_include_directories(tercet_functions SYSTEM PRIVATE ${GEOS_INCLUDE_DIRS})

# The programs hold a copy of RE2, so that they need not load it at each start. That archive cannot
# be part of a shared library, so libtercet links the shared one, in a copy with another soname.
# Builds of RE2 that cannot replace each other, such as Debian's and conda's, share a soname, and a
# process loads only one library of each.
pkg_check_modules(RE2 REQUIRED re2)
find_library(RE2_ARCHIVE libre2.a HINTS ${RE2_LIBDIR} REQUIRED)
find_library(RE2_SHARED libre2.so HINTS ${RE2_LIBDIR} REQUIRED)
find_program(PATCHELF patchelf REQUIRED)
set(re2_copy ${PROJECT_BINARY_DIR}/tercet.libs/libtercet-re2.so)
configure_file(${RE2_SHARED} ${re2_copy} COPYONLY)
execute_process(COMMAND ${PATCHELF} --set-soname libtercet-re2.so ${re2_copy}
                COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${re2_copy} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tercet.libs)

list(REMOVE_ITEM RE2_LIBRARIES re2)
target_include_directories(tercet_functions SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(tercet_functions INTERFACE
                      "$<IF:${is_program},${RE2_ARCHIVE},${re2_copy}>" ${RE2_LIBRARIES})
