pkg_check_modules(VIEWER_LIBRARIES QUIET IMPORTED_TARGET sdl2>=2.0.18 freetype2 fontconfig libpng)
if(NOT VIEWER_LIBRARIES_FOUND)
  message(STATUS "No SDL2, FreeType, fontconfig or libpng: the viewer is not built")
  return()
endif()

add_compile_options(-O3) # vectorises the pixel loops
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(ss_viewer STATIC ${sources})
target_include_directories(ss_viewer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ss_viewer PUBLIC ss_cli PkgConfig::VIEWER_LIBRARIES Threads::Threads m)
add_executable(streamscope-view main.c)
target_link_libraries(streamscope-view PRIVATE ss_viewer)
