# Every build compiles the harnesses, so that they keep up with the code. fuzz.py makes a build
# that links each fuzz_NAME.c with libFuzzer.
option(STREAMSCOPE_FUZZ "Link the harnesses with libFuzzer (needs clang)" OFF)
add_library(fuzz_support STATIC database_mutator.c exercise.c)
target_link_libraries(fuzz_support PUBLIC test_support)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  if(STREAMSCOPE_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE fuzz_support)
endforeach()
