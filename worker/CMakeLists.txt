tercet_layer(worker tercet_net tercet_formats)
