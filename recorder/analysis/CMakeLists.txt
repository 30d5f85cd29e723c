add_layer(analysis ss_trace)
