cmake_minimum_required(VERSION 3.18)
project(streamscope VERSION 0.1.0 LANGUAGES C)

option(STREAMSCOPE_CUDA "Build the injected library and the workloads if CUDA is found" ON)
option(STREAMSCOPE_VIEWER "Build the viewer if SDL2 is found" ON)
option(STREAMSCOPE_TESTS "Build the tests if cmocka is found" ON)
option(STREAMSCOPE_WERROR "Treat warnings as errors" OFF)
option(STREAMSCOPE_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # keeps assertions
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/streamscope)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/recorder/cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(Helpers)

add_compile_definitions(_GNU_SOURCE STREAMSCOPE_VERSION="${PROJECT_VERSION}")
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla)
set(cuda_warnings -Xcompiler=-Wall)
if(STREAMSCOPE_WERROR)
  list(APPEND warnings -Werror)
  list(APPEND cuda_warnings --Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>"
  "$<$<COMPILE_LANGUAGE:C>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.>")

set(HAVE_CUDA OFF)
if(STREAMSCOPE_CUDA)
  find_package(CUDAToolkit 12.2 QUIET)
  set(HAVE_CUDA ${CUDAToolkit_FOUND})
endif()
if(HAVE_CUDA)
  check_nvcc()
  # Before the sanitizers: the CUDA driver cannot map its memory under ASan.
  add_folders(kernels workloads)
elseif(STREAMSCOPE_CUDA)
  message(STATUS "No CUDA toolkit 12.2 or later: this build reads traces but cannot record")
endif()

if(STREAMSCOPE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(${sanitizers})
  add_link_options(${sanitizers})
endif()

link_libraries(${CMAKE_DL_LIBS}) # a library of its own before glibc 2.34
add_subdirectory(recorder)
if(STREAMSCOPE_VIEWER)
  add_folders(viewer)
endif()
if(STREAMSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(Install)
