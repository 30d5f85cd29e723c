pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "No cmocka: the tests are not built")
  return()
endif()

# Every test runs in the repository's root with these set, and exits with 77 to skip.
set(test_environment STREAMSCOPE_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support)
if(STREAMSCOPE_SANITIZE)
  # The CUDA driver cannot map its memory under ASan, so the tests that need a GPU must see none.
  list(APPEND test_environment CUDA_VISIBLE_DEVICES=-1 UBSAN_OPTIONS=print_stacktrace=1)
  # GCC 12's ASan takes a loaded library's thread-local block that starts 16 bytes into a page for
  # one with an old glibc's header, and the leak check then crashes. It finds such blocks anyway,
  # as the dynamic linker's allocations.
  list(APPEND test_environment ASAN_OPTIONS=intercept_tls_get_addr=0)
endif()
function(add_project_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 240
    ENVIRONMENT "${test_environment}")
endfunction()

# A test for each test_NAME.py in `folder`, with the test properties that follow.
function(add_script_tests folder)
  file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/test_*.py)
  foreach(script ${scripts})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${script})
    add_project_test(${folder}/${name} python3 ${script})
    if(ARGN)
      set_tests_properties(${folder}/${name} PROPERTIES ${ARGN})
    endif()
  endforeach()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ss_cli PkgConfig::CMOCKA)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${sources})
  string(REGEX REPLACE ".*/test_(.*)\\.c" "\\1" name ${source})
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE test_support)
  add_project_test(unit/${name} test_${name})
endforeach()

# Each bench/NAME.c is a program that benchmarks and tests may run.
file(GLOB sources CONFIGURE_DEPENDS bench/*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

add_script_tests(command)
# These time the GPU, so each has the machine to itself.
add_script_tests(gpu RUN_SERIAL ON TIMEOUT 1800)
add_folders(inject watch viewer fuzz python gpu/programs bench/floor)
