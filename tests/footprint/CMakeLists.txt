if(CLIFT_TEST_PYTHON)
  add_test(NAME footprint/job COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                                      ${CMAKE_CURRENT_SOURCE_DIR}/test_footprint.py)
  add_test(NAME footprint/marginalize COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                                              ${CMAKE_CURRENT_SOURCE_DIR}/test_marginalize.py)
  set_tests_properties(footprint/job footprint/marginalize
                       PROPERTIES ENVIRONMENT CLIFT=$<TARGET_FILE:clift>)
endif()
if(CLIFT_HAS_CUDA)
  clift_test(gpu LIBRARIES clift_test_gpu)
  set_target_properties(test_footprint_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_test(NAME gpu/footprint COMMAND test_footprint_gpu --gpu)
  set_tests_properties(gpu/footprint PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
