add_layer(open ss_analysis ss_store)
