! A Fortran host program, which calls the CUDA runtime through its C interface.
program fortran
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    integer(c_int) function cuda_malloc(pointer, bytes) bind(c, name="cudaMalloc")
      import
      type(c_ptr) :: pointer
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cuda_memcpy(to, from, bytes, direction) bind(c, name="cudaMemcpy")
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: direction
    end function
    subroutine launch_increment(counter, stream) bind(c)
      import
      type(c_ptr), value :: counter, stream
    end subroutine
  end interface

  integer(c_int), parameter :: upload = 1, download = 2, steps = 10
  integer(c_int), target :: host = 5
  type(c_ptr) :: counter
  integer :: step

  if (cuda_malloc(counter, c_sizeof(host)) /= 0) error stop "cudaMalloc"
  ! [upload]
  if (cuda_memcpy(counter, c_loc(host), c_sizeof(host), upload) /= 0) error stop "upload"
  do step = 1, steps
    ! [launch]
    call launch_increment(counter, c_null_ptr)
  end do
  ! [download]
  if (cuda_memcpy(c_loc(host), counter, c_sizeof(host), download) /= 0) error stop "download"
  if (host /= 5 + steps) error stop "wrong count"
end program
