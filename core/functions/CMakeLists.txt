pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
tercet_layer(functions tercet_data PkgConfig::UNICODE)

file(GLOB aggregates CONFIGURE_DEPENDS aggregate/*.c)
target_sources(tercet_functions PRIVATE ${aggregates})
set_source_files_properties(${aggregates} PROPERTIES COMPILE_OPTIONS "${TERCET_WARNINGS}")

pkg_check_modules(GEOS REQUIRED IMPORTED_TARGET geos)
file(GLOB spatial CONFIGURE_DEPENDS spatial/*.c)
target_sources(tercet_functions PRIVATE ${spatial})
target_link_libraries(tercet_functions PUBLIC PkgConfig::GEOS)
set_source_files_properties(${spatial} PROPERTIES COMPILE_OPTIONS "${TERCET_WARNINGS}")
