set(CLIFT_TEST_PYTHON "" CACHE FILEPATH "A Python that has the packages in requirements.txt")
if(NOT CLIFT_TEST_PYTHON)
  return()
endif()

# clift_pytest(NAME) makes the test <folder>/NAME from test_NAME.py.
function(clift_pytest name)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_test(NAME ${folder}/${name} COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                                          ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set(environment CLIFT=$<TARGET_FILE:clift> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  set_tests_properties(${folder}/${name} PROPERTIES ENVIRONMENT "${environment}" COST 100)
endfunction()

clift_pytest(downstream)
clift_pytest(probes)
if(NOT CLIFT_SANITIZE) # Python cannot load a sanitized library
  foreach(name abi results roles inputs process manual model_files advice shared_models)
    clift_pytest(${name})
  endforeach()
  set_property(TEST python/shared_models APPEND
    PROPERTY ENVIRONMENT CLIFT_SHARED_DIR=${CLIFT_SHARED_DIR})
  set_tests_properties(python/shared_models PROPERTIES LABELS shared SKIP_RETURN_CODE 5)
endif()
