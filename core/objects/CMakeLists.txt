# Only the headers of libcurl and libcrypto: each is loaded when it is first needed.
pkg_check_modules(CRYPTO REQUIRED libcrypto>=3)
pkg_check_modules(CURL REQUIRED libcurl)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
tercet_layer(objects tercet_base PkgConfig::XXHASH)
target_include_directories(tercet_objects SYSTEM PRIVATE ${CURL_INCLUDE_DIRS} ${CRYPTO_INCLUDE_DIRS})
