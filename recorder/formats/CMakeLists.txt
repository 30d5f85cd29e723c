pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
add_layer(formats ss_store PkgConfig::ZLIB Threads::Threads)
