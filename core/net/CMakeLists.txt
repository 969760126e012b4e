pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
tercet_layer(net tercet_exec PkgConfig::ZMQ PkgConfig::YAML)
