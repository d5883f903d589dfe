add_executable(write-models keras_writer.c main.c torch_writer.c weights.c)
target_link_libraries(write-models PRIVATE clift_genome clift_store Dependency::HDF5)
set_target_properties(write-models PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
