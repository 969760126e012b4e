tercet_layer(server tercet_coordinator)
add_subdirectory(pg)
add_subdirectory(http)
