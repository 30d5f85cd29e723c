# Read by CPack for each kind of package. The tarball carries our libraries; the .deb names them.
if(CPACK_GENERATOR STREQUAL TGZ)
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} streamscope bundle /)
endif()
