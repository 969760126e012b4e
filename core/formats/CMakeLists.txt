pkg_check_modules(READERS REQUIRED IMPORTED_TARGET jansson libzstd zlib)
tercet_layer(formats tercet_data tercet_objects PkgConfig::READERS)
