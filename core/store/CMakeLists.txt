pkg_check_modules(STORAGE REQUIRED IMPORTED_TARGET sqlite3 liblz4)
tercet_layer(store tercet_sample tercet_objects PkgConfig::STORAGE)
