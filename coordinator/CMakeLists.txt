tercet_layer(coordinator tercet_net tercet_session)
add_subdirectory(server)
add_subdirectory(cli)
