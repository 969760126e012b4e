add_executable(bench-kernel kernel.c)
target_compile_options(bench-kernel PRIVATE ${TERCET_WARNINGS})
target_link_libraries(bench-kernel tercet_sample)

add_executable(bench-events events.c)
target_compile_options(bench-events PRIVATE ${TERCET_WARNINGS})
