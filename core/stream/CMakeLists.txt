tercet_layer(stream tercet_exec tercet_output)
