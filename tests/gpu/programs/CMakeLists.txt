# The native programs that the GPU tests record, as tests/bin/program-NAME.
if(NOT TARGET kernels)
  return()
endif()

drop_sanitizers()
set(CMAKE_BUILD_RPATH ${CUDAToolkit_BIN_DIR}/../lib64)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_custom_target(programs)
function(add_program name source)
  add_executable(program-${name} ${source})
  target_link_libraries(program-${name} PRIVATE ${ARGN})
  add_dependencies(programs program-${name})
endfunction()

# Also as tests/lib/libprogram-NAME.so, which program-late and torch.profiler can run.
function(add_loadable_program name source)
  add_library(${name}-objects OBJECT ${source})
  target_link_libraries(${name}-objects PRIVATE ${ARGN})
  add_program(${name} $<TARGET_OBJECTS:${name}-objects> ${ARGN})
  add_library(${name}-module MODULE $<TARGET_OBJECTS:${name}-objects>)
  target_link_libraries(${name}-module PRIVATE ${ARGN})
  set_target_properties(${name}-module PROPERTIES OUTPUT_NAME program-${name})
  add_dependencies(programs ${name}-module)
endfunction()

set(CMAKE_CUDA_ARCHITECTURES 75-virtual) # one pass of Thrust's slow compile serves every GPU
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO "-O2 -Xcompiler=-g1,-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.")
add_loadable_program(thrust ${PROJECT_SOURCE_DIR}/kernels/libraries/thrust.cu CUDA::cudart)

foreach(name annotated ending family forms graph mixture steady)
  add_program(${name} ${name}.c kernels CUDA::cudart Threads::Threads)
  set_target_properties(program-${name} PROPERTIES LINKER_LANGUAGE C)
endforeach()
add_program(forms-per-thread forms.c kernels CUDA::cudart)
set_target_properties(program-forms-per-thread PROPERTIES LINKER_LANGUAGE C
  COMPILE_DEFINITIONS CUDA_API_PER_THREAD_DEFAULT_STREAM)
add_program(late late.c Threads::Threads ${CMAKE_DL_LIBS})

if(TARGET CUDA::cuda_driver)
  add_program(driver driver.c CUDA::cuda_driver)
  # It may be linked with the toolkit's stub, which it must not find when it runs.
  set_target_properties(program-driver PROPERTIES SKIP_BUILD_RPATH ON)
endif()
if(TARGET CUDA::cublas)
  add_loadable_program(blas blas.c CUDA::cudart CUDA::cublas)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_program(fortran fortran.f90 kernels CUDA::cudart)
  set_target_properties(program-fortran PROPERTIES LINKER_LANGUAGE Fortran)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU) # GPU machines seldom have its library
    target_link_options(program-fortran PRIVATE -static-libgfortran)
  endif()
endif()
