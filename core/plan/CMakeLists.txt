tercet_layer(plan tercet_sql tercet_formats tercet_store)
