add_library(clift_test_cli STATIC results.c)
target_link_libraries(clift_test_cli PUBLIC clift_test_command Dependency::BIGWIG)

foreach(name checks demo failures predict shap steps)
  clift_test(${name} LIBRARIES clift_test_cli Dependency::JANSSON)
endforeach()
clift_test(messages SOURCES ${PROJECT_SOURCE_DIR}/src/cli/messages.c)
clift_test(legacy SHARED LIBRARIES clift_test_cli)
set_tests_properties(cli/demo PROPERTIES LABELS slow)

if(CLIFT_TEST_PYTHON)
  foreach(name heads extra_inputs onnx_ports run_arrays)
    clift_pytest(${name})
  endforeach()
  if(NOT CLIFT_SANITIZE) # a sanitizer reserves terabytes of addresses
    clift_pytest(memory)
  endif()
  foreach(name inputs loci strands faults)
    add_test(NAME cli/${name}
             COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider test_${name}.py
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "CLIFT=$<TARGET_FILE:clift>;CLIFT_SHARED_DIR=${CLIFT_SHARED_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/legacy")
  endforeach()
  set_tests_properties(cli/faults PROPERTIES LABELS shared SKIP_RETURN_CODE 5)
endif()
