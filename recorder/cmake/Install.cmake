# `cmake --install`, and the packages that CPack makes. The programs find their library from their
# own folder, so these two destinations are fixed and the prefix can be moved.
include(GNUInstallDirs)
set(private_libraries lib/streamscope)

foreach(program streamscope streamscope-view)
  if(TARGET ${program})
    # In the build too: CMake would pad that path with empty entries, which mean the current folder.
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../${private_libraries}
      BUILD_WITH_INSTALL_RPATH ON)
    # An RPATH, unlike a RUNPATH, also serves the libraries that bundled libraries need.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    install(TARGETS ${program} DESTINATION bin)
  endif()
endforeach()
if(TARGET streamscope-inject)
  install(TARGETS streamscope-inject DESTINATION ${private_libraries})
  find_library(UNWIND_LIBRARY libunwind.so.8)
  list(APPEND package_needs libunwind8)
endif()
if(TARGET streamscope-view)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/streamscope.desktop
    DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/streamscope.xml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
  list(APPEND package_needs fonts-dejavu-core)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-inter)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(CODE "
  set(program \"$<TARGET_FILE:streamscope>\")
  set(unwind \"${UNWIND_LIBRARY}\")
  set(libraries \"${private_libraries}\")
  set(licences \"${CMAKE_INSTALL_DOCDIR}/licences\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake\")"
  COMPONENT bundle EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Package.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME streamscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "streamscope maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CUDA trace recorder and timeline viewer")
set(CPACK_PACKAGE_DESCRIPTION "Records a CUDA program, names the lines that keep its streams from
overlapping or risk wrong results, and says what each fix will save.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(JOIN package_needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS sqlite3)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
