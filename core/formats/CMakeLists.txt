pkg_check_modules(READERS REQUIRED IMPORTED_TARGET libzstd zlib liblz4 libutf8proc)
tercet_layer(formats tercet_data tercet_functions tercet_objects PkgConfig::READERS)

# Only Brotli's headers: it is loaded when a Parquet file needs it.
pkg_check_modules(BROTLI REQUIRED libbrotlidec)
target_include_directories(tercet_formats SYSTEM PRIVATE ${BROTLI_INCLUDE_DIRS})
