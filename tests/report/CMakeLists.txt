clift_test(command LIBRARIES clift_test_cli Dependency::JANSSON)

if(CLIFT_TEST_PYTHON)
  foreach(name content page)
    # Ubuntu's Chromium is a snap, which cannot see /tmp.
    add_test(NAME report/${name}
      COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
              --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name}s
              ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(report/${name} PROPERTIES
      ENVIRONMENT CLIFT=$<TARGET_FILE:clift> SKIP_RETURN_CODE 77 TIMEOUT 600 COST 50)
  endforeach()
endif()
