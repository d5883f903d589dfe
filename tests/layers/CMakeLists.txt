# Each folder is linked whole, against only the folders that it declares. A call to a later one
# leaves a symbol undefined, and fails the build.
if(CLIFT_SANITIZE) # a sanitizer's runtime is undefined in a module too
  return()
endif()
foreach(folder ${CLIFT_LIBRARY_FOLDERS})
  add_library(layer_${folder} MODULE $<TARGET_OBJECTS:clift_${folder}>)
  target_link_libraries(layer_${folder} PRIVATE clift_${folder})
  target_link_options(layer_${folder} PRIVATE LINKER:--no-undefined)
endforeach()
