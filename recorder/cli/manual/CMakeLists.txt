# The man pages and the bash completion, which both come from the commands' own help.
include(GNUInstallDirs)
set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(OUTPUT ${pages}/streamscope.1.gz
  COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/make-pages $<TARGET_FILE:streamscope> ${pages}
  COMMAND sh -c "gzip -9nf \"$0\"/*.1" ${pages}
  DEPENDS streamscope $<TARGET_NAME_IF_EXISTS:streamscope-view> make-pages help-to-man.awk
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages}/streamscope.1.gz)
install(DIRECTORY ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES streamscope.bash RENAME streamscope
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
