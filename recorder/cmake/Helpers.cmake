# add_folders(NAME...): adds each folder that has a CMakeLists.txt.
macro(add_folders)
  foreach(folder ${ARGN})
    file(GLOB folder_list CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    if(folder_list)
      add_subdirectory(${folder})
    endif()
  endforeach()
endmacro()

# add_layer(NAME DEPENDENCY...): the static library ss_NAME, from every .c file below this folder.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(ss_${name} STATIC ${sources})
  target_include_directories(ss_${name} PUBLIC ${PROJECT_SOURCE_DIR}/recorder)
  target_link_libraries(ss_${name} PUBLIC ${ARGN})
endfunction()

# check_nvcc(): forgets an nvcc that cannot compile, as when the C++ compiler is newer than it knows.
# The recorder needs none.
function(check_nvcc)
  if(CMAKE_CUDA_COMPILER OR CMAKE_CUDA_HOST_COMPILER OR DEFINED ENV{CUDAHOSTCXX})
    return() # chosen by the user, or already tried
  endif()
  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -x cu -c /dev/null -o nvcc-probe.o
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/CMakeFiles
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    set(CUDAToolkit_NVCC_EXECUTABLE "" PARENT_SCOPE)
    message(STATUS "nvcc does not work here. If it refuses the C++ compiler, set CUDAHOSTCXX to an "
      "older one\n${complaint}")
  endif()
endfunction()

# drop_sanitizers(): for a folder whose code runs beside the CUDA driver, which cannot map its memory
# under ASan.
function(drop_sanitizers)
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "sanitize")
    set_directory_properties(PROPERTIES ${property} "${options}")
  endforeach()
endfunction()

# embed_text(TARGET SYMBOL FILE...): defines `const char SYMBOL[]` as the files' text, joined.
function(embed_text target symbol)
  set(bytes "")
  foreach(name ${ARGN})
    get_filename_component(path ${name} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," hex "${hex}")
    string(APPEND bytes "${hex}\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char @symbol@[] = {\n@bytes@ 0};\n" @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
