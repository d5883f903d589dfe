clift_test(kernels LIBRARIES clift_test_conformance)
clift_test(convolutions LIBRARIES clift_test_conformance)
clift_test(fixtures LIBRARIES clift_test_conformance)
clift_test(reference SHARED LIBRARIES clift_test_conformance)

clift_test(validate LIBRARIES clift_legacy)
target_link_options(test_cpu_validate PRIVATE LINKER:--wrap=cblas_sgemm)
if(NOT CLIFT_SANITIZE) # a sanitizer needs far more memory than these limits
  add_library(huge_driver MODULE huge_driver.c)
  set_target_properties(huge_driver PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)
  clift_test(limits LIBRARIES clift_test_cli)
  target_compile_definitions(test_cpu_limits PRIVATE DRIVER="$<TARGET_FILE_DIR:huge_driver>")
  add_dependencies(test_cpu_limits huge_driver)
endif()
