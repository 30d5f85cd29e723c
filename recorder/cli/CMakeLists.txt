# Each commands/NAME.c defines `const Command NAME_command`; command_list.h names them all.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT command_list.h CONTENT "@commands@\n" @ONLY)

list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(ss_cli STATIC ${sources})
target_link_libraries(ss_cli PUBLIC ss_open ss_collect)
add_executable(streamscope main.c)
target_include_directories(streamscope PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(streamscope PRIVATE ss_cli)
add_subdirectory(manual)
