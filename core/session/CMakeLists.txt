tercet_layer(session tercet_stream tercet_plan)
