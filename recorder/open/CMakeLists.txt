add_layer(open ss_analysis ss_formats ss_store)
