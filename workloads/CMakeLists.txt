if(NOT TARGET kernels)
  return()
endif()

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.c)
add_library(harness STATIC ${harness_sources})
target_link_libraries(harness PUBLIC kernels Threads::Threads)

add_custom_target(workloads)
function(add_workload name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE harness ${ARGN})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C
    BUILD_RPATH ${CUDAToolkit_BIN_DIR}/../lib64)
  add_dependencies(workloads ${name})
endfunction()

# These link the runtime as nvcc does by default. The others share it, and save 1 MB each.
set(static barrier callback-chain demo launch-loop memset-threads pipeline staging tiles)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  if(name IN_LIST static)
    add_workload(${name} ${source} CUDA::cudart_static)
  elseif(NOT name STREQUAL library-call)
    add_workload(${name} ${source} CUDA::cudart)
  elseif(TARGET CUDA::cublas)
    add_workload(${name} ${source} CUDA::cudart CUDA::cublas)
  else()
    message(STATUS "No cuBLAS: the workload ${name} is not built")
  endif()
endforeach()

add_workload(demo-shared demo.c CUDA::cudart)
add_workload(demo-no-debug demo.c CUDA::cudart_static -Wl,--strip-debug)
