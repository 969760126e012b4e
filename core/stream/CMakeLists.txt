pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
tercet_layer(stream tercet_exec tercet_output PkgConfig::ZMQ)
