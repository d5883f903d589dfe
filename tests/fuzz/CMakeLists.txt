option(CLIFT_FUZZ "Link the fuzzer with Clang's libFuzzer; scripts/fuzz sets this" OFF)

add_library(clift_fuzz_targets STATIC targets.c model_targets.c input_targets.c)
target_link_libraries(clift_fuzz_targets
  PUBLIC clift_test_import clift_genome clift_image clift_motif Dependency::JANSSON)
target_link_options(clift_fuzz_targets
  INTERFACE LINKER:--wrap=clift_bundle_read_string,--wrap=clift_builder_weight)

clift_test(replay LIBRARIES clift_fuzz_targets)

# Every build compiles the entry points, so that they are linted and keep up.
add_library(clift_fuzz_entry OBJECT fuzzer.c)
target_link_libraries(clift_fuzz_entry PUBLIC clift_fuzz_targets)
if(CLIFT_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE clift_fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
