# Only the headers of OpenSSL: it is loaded when it is first needed.
pkg_check_modules(SSL REQUIRED libssl>=3)
pkg_check_modules(IDN REQUIRED IMPORTED_TARGET libidn)
tercet_layer(server tercet_coordinator PkgConfig::IDN)
target_include_directories(tercet_server SYSTEM PUBLIC ${SSL_INCLUDE_DIRS})
add_subdirectory(pg)
add_subdirectory(http)
