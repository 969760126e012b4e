pkg_check_modules(UNICODE REQUIRED IMPORTED_TARGET libutf8proc)
tercet_layer(functions tercet_data PkgConfig::UNICODE)
