file(GLOB sources CONFIGURE_DEPENDS *.c legacy/*.c)
add_executable(clift ${sources})
target_link_libraries(clift PRIVATE clift_legacy)
set_target_properties(clift PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
