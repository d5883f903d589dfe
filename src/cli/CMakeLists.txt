file(GLOB sources CONFIGURE_DEPENDS *.c legacy/*.c)
if(CLIFT_SANITIZE) # a sanitizer brings its own
  list(FILTER sources EXCLUDE REGEX "/allocator.c$")
endif()
add_executable(clift ${sources})
target_link_libraries(clift PRIVATE clift_legacy)
set_target_properties(clift PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
