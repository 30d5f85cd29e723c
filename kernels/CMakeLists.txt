if(NOT CMAKE_CUDA_COMPILER AND EXISTS "${CUDAToolkit_NVCC_EXECUTABLE}")
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No nvcc: the workloads are not built")
  return()
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90) # later GPUs compile the PTX of 90
endif()
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "-O2 -g")

file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(kernels STATIC ${sources})
target_include_directories(kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(kernels SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# The launch functions need nothing from the C++ library, so C programs link them as they are.
target_compile_options(kernels PRIVATE
  -Xcompiler=-fno-exceptions,-fno-threadsafe-statics,-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
# Each program chooses between the static and the shared runtime.
set_target_properties(kernels PROPERTIES CUDA_RUNTIME_LIBRARY None)
