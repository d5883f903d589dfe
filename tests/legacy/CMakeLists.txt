if(NOT CLIFT_TEST_PYTHON)
  return()
endif()

foreach(name bpnet chrombpnet flags inputs validate reference)
  add_test(NAME legacy/${name}
           COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider test_${name}.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(legacy/${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "CLIFT=$<TARGET_FILE:clift>;CLIFT_SHARED_DIR=${CLIFT_SHARED_DIR}")
endforeach()
# pytest's status when a whole file is skipped.
set_tests_properties(legacy/reference PROPERTIES LABELS shared SKIP_RETURN_CODE 5)
