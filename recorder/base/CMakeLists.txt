add_layer(base Threads::Threads m)
