pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
# Only the headers of GEOS: it is loaded when it is first needed.
pkg_check_modules(GEOS REQUIRED geos)
tercet_layer(functions tercet_data PkgConfig::UNICODE)
target_include_directories(tercet_functions SYSTEM PRIVATE ${GEOS_INCLUDE_DIRS})
