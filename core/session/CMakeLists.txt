tercet_layer(session tercet_exec tercet_plan)
