tercet_layer(exec tercet_sample tercet_plan tercet_store)
