tercet_layer(pg tercet_server)
