# The injected library's watchers use no CUDA, so every build tests them.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recorder/inject/watch/*.c)
add_library(watchers STATIC ${sources})
target_link_libraries(watchers PUBLIC test_support Threads::Threads)

foreach(name uploads callback_data)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE watchers)
endforeach()
target_link_libraries(test_callback_data PRIVATE ss_collect ${CMAKE_DL_LIBS})
add_project_test(watch/uploads test_uploads)

add_executable(watch_cost watch_cost.c)
target_link_libraries(watch_cost PRIVATE watchers)

# The same programs as each compiler at hand describes them, and never sanitized: ASan moves
# variables off the stack.
set(libraries "")
foreach(compiler gcc clang)
  find_program(${compiler}_program ${compiler})
  foreach(level O0 O2)
    if(${compiler}_program)
      set(library ${CMAKE_CURRENT_BINARY_DIR}/programs-${compiler}-${level}.so)
      add_custom_command(OUTPUT ${library} DEPENDS programs.c programs.h
        COMMAND ${${compiler}_program} -g -${level} -shared -fPIC -o ${library}
          ${CMAKE_CURRENT_SOURCE_DIR}/programs.c)
      list(APPEND libraries ${library})
    endif()
  endforeach()
endforeach()
add_library(checked_programs OBJECT programs.c) # for the warnings and the linter
add_custom_target(callback_programs DEPENDS ${libraries})
add_dependencies(test_callback_data callback_programs)
add_project_test(watch/callback_data test_callback_data ${libraries})
