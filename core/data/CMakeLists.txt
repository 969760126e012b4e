pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_library(CCTZ cctz REQUIRED)
tercet_layer(data tercet_base PkgConfig::XXHASH PkgConfig::GMP PkgConfig::JANSSON ${CCTZ})

file(GLOB geometry CONFIGURE_DEPENDS geometry/*.c)
target_sources(tercet_data PRIVATE ${geometry})
set_source_files_properties(${geometry} PROPERTIES COMPILE_OPTIONS "${TERCET_WARNINGS}")
