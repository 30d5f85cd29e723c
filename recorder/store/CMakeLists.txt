pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
add_layer(store ss_trace PkgConfig::SQLITE)
embed_text(ss_store store_schema_sql schema.sql results.sql summary.sql rollup/rollup.sql)
embed_text(ss_store store_views_sql views.sql)
