add_executable(tercet-sensors sensors.c)
target_compile_options(tercet-sensors PRIVATE ${TERCET_WARNINGS})
