pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
tercet_layer(net tercet_exec PkgConfig::YAML)
