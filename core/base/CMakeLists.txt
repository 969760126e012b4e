tercet_layer(base tercet_proto Threads::Threads m)
