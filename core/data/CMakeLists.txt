pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
find_library(CCTZ cctz REQUIRED)
tercet_layer(data tercet_base PkgConfig::XXHASH ${CCTZ})
