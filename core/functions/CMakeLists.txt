pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(GEOS REQUIRED IMPORTED_TARGET geos)
tercet_layer(functions tercet_data PkgConfig::UNICODE PkgConfig::GEOS)
