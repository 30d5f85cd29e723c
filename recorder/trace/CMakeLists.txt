add_layer(trace ss_base)
