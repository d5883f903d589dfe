# clift_folder(NAME [EXCLUDE files...] LINKS ...) makes the library clift_NAME from the C files in
# and under this folder. LINKS is as in target_link_libraries.
function(clift_folder name)
  cmake_parse_arguments(ARG "" "" "EXCLUDE;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  list(REMOVE_ITEM sources "" ${ARG_EXCLUDE})
  add_library(clift_${name} STATIC ${sources})
  set_target_properties(clift_${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_link_libraries(clift_${name} ${ARG_LINKS})
endfunction()
