pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET GLOBAL yajl)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
add_layer(formats ss_store PkgConfig::YAJL PkgConfig::ZLIB Threads::Threads)
