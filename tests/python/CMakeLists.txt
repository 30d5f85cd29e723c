# Interpreters load this, and they are not built with the sanitizers.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recorder/inject/python*.c)
add_library(python_probe MODULE probe.c ${sources})
target_include_directories(python_probe PRIVATE ${PROJECT_SOURCE_DIR}/recorder)
target_compile_options(python_probe PRIVATE -fno-sanitize=all)
target_link_options(python_probe PRIVATE -fno-sanitize=all)
target_link_libraries(python_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(python_probe PROPERTIES C_VISIBILITY_PRESET hidden)
