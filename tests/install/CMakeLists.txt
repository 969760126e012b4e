# The script builds this against an install. Here it only gets our warnings and checks.
add_library(install_sample OBJECT sample.c)
target_include_directories(install_sample PRIVATE ${PROJECT_SOURCE_DIR}/core/api)
target_compile_options(install_sample PRIVATE ${TERCET_WARNINGS})
