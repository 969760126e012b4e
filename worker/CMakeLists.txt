tercet_layer(worker tercet_net tercet_formats)

add_executable(tercet-worker cli/main.c)
target_compile_options(tercet-worker PRIVATE ${TERCET_WARNINGS})
target_link_libraries(tercet-worker tercet_worker)
install(TARGETS tercet-worker)
