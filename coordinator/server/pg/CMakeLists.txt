find_package(OpenSSL REQUIRED)
pkg_check_modules(IDN REQUIRED IMPORTED_TARGET libidn)
tercet_layer(pg tercet_server OpenSSL::SSL PkgConfig::IDN)
