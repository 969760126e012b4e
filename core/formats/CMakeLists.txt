pkg_check_modules(READERS REQUIRED IMPORTED_TARGET libzstd zlib)
tercet_layer(formats tercet_data tercet_objects PkgConfig::READERS)
