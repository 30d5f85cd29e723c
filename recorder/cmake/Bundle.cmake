# Run while the component `bundle` is installed. Copies the libraries that `program` needs, and
# `unwind`, into the folder `libraries` of the prefix, and their licences into `licences`.

# The C library and the compiler's belong to the machine.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|asan|ubsan)\\.so")
if(unwind)
  list(APPEND needed "${unwind}")
endif()

foreach(library IN LISTS needed)
  get_filename_component(name "${library}" NAME)
  get_filename_component(file "${library}" REALPATH)
  file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${libraries}" RENAME "${name}")

  # dpkg may know it under /lib, and not under /usr/lib.
  string(REGEX REPLACE "^/usr" "" tail "${file}")
  execute_process(COMMAND dpkg-query --search "*${tail}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  get_filename_component(notice "/usr/share/doc/${package}/copyright" REALPATH)
  if(NOT package OR NOT EXISTS "${notice}")
    message(WARNING "No licence was found for ${name}: add it to ${licences} before passing this on")
    continue()
  endif()
  file(INSTALL "${notice}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${licences}" RENAME "${package}")
  file(READ "${notice}" text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z]+(-[0-9](\\.[0-9])?)?" cited "${text}")
  foreach(licence IN LISTS cited)
    if(EXISTS "${licence}")
      file(INSTALL "${licence}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${licences}"
        FOLLOW_SYMLINK_CHAIN)
    endif()
  endforeach()
endforeach()
