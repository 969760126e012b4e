pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
tercet_layer(output tercet_data PkgConfig::UTF8PROC)
