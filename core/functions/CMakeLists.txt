pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
# Only the headers of GEOS: it is loaded when it is first needed.
pkg_check_modules(GEOS REQUIRED geos)
tercet_layer(functions tercet_data PkgConfig::UNICODE)
target_include_directories(tercet_functions SYSTEM PRIVATE ${GEOS_INCLUDE_DIRS})

# The programs hold a copy of RE2, so that they need not load it at each start. That archive cannot
# be part of a shared library, so libtercet links the shared one.
pkg_check_modules(RE2 REQUIRED re2)
find_library(RE2_ARCHIVE libre2.a HINTS ${RE2_LIBDIR} REQUIRED)
list(REMOVE_ITEM RE2_LIBRARIES re2)
target_include_directories(tercet_functions SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
target_link_libraries(tercet_functions INTERFACE
                      "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${RE2_ARCHIVE},re2>"
                      ${RE2_LIBRARIES})
