tercet_layer(coordinator tercet_net tercet_session)
add_subdirectory(cli)
