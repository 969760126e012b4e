pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET libzstd zlib)
tercet_layer(output tercet_data tercet_formats PkgConfig::UTF8PROC PkgConfig::COMPRESSORS)

# Only cairo's headers: canvas.c loads the library when a picture is wanted.
pkg_check_modules(CAIRO REQUIRED cairo)
target_include_directories(tercet_output SYSTEM PRIVATE ${CAIRO_INCLUDE_DIRS})
