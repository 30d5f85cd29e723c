pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw)
find_library(LIBIBERTY iberty REQUIRED)
add_layer(collect ss_spool ss_trace PkgConfig::LIBDW ${LIBIBERTY})
