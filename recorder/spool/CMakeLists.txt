add_layer(spool ss_base)
