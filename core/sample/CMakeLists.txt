tercet_layer(sample tercet_data)
