add_executable(tercet-sensors sensors.c)
target_compile_options(tercet-sensors PRIVATE ${TERCET_WARNINGS})

add_subdirectory(python)
add_subdirectory(package)
