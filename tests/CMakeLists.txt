add_library(clift_test_support STATIC support/testing.c)
target_include_directories(clift_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(clift_test_support PUBLIC clift_base Dependency::CMOCKA)
target_compile_definitions(clift_test_support PRIVATE
  CLIFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CLIFT_SHARED_DIR="${CLIFT_SHARED_DIR}")

add_library(clift_test_h5 STATIC support/h5.c)
target_link_libraries(clift_test_h5 PUBLIC clift_test_support Dependency::HDF5)

add_library(clift_test_evaluate STATIC
  support/evaluate.c support/op_cases.c support/random_network.c)
target_link_libraries(clift_test_evaluate PUBLIC clift_test_support clift_graph)

add_library(clift_test_conformance STATIC
  support/conformance_graphs.c support/conformance_models.c support/conformance_mutations.c
  support/conformance_steps.c support/conformance_simclr.c)
target_link_libraries(clift_test_conformance PUBLIC clift_test_evaluate clift_test_h5 clift_legacy)

add_library(clift_test_command STATIC support/command.c)
target_link_libraries(clift_test_command PUBLIC clift_test_h5)
target_compile_definitions(clift_test_command PRIVATE CLIFT_PROGRAM="$<TARGET_FILE:clift>")
add_dependencies(clift_test_command clift)

# clift_test(NAME [SHARED] [SOURCES ...] LIBRARIES ...) makes the test <folder>/NAME from
# test_NAME.c. SHARED marks one that reads CLIFT_SHARED_DIR, and is skipped without it.
function(clift_test name)
  cmake_parse_arguments(ARG "SHARED" "" "SOURCES;LIBRARIES" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(target test_${folder}_${name})
  add_executable(${target} test_${name}.c ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE clift_test_support ${ARG_LIBRARIES})
  add_test(NAME ${folder}/${name} COMMAND ${target})
  set_tests_properties(${folder}/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  if(ARG_SHARED)
    set_tests_properties(${folder}/${name} PROPERTIES LABELS shared)
  endif()
endfunction()

set(CLIFT_TEST_PYTHON "" CACHE FILEPATH "A Python that has the packages in requirements.txt")

# clift_pytest(NAME [SHARED]) makes the test <folder>/NAME from test_NAME.py.
function(clift_pytest name)
  cmake_parse_arguments(ARG "SHARED" "" "" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_test(NAME ${folder}/${name} COMMAND ${CLIFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                                          ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set(environment CLIFT=$<TARGET_FILE:clift> PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  if(ARG_SHARED)
    list(APPEND environment CLIFT_SHARED_DIR=${CLIFT_SHARED_DIR})
    # 5 is pytest's status when a whole file is skipped.
    set_tests_properties(${folder}/${name} PROPERTIES LABELS shared SKIP_RETURN_CODE 5)
  endif()
  set_tests_properties(${folder}/${name} PROPERTIES ENVIRONMENT "${environment}" COST 100)
endfunction()

foreach(module base graph cpu import genome image store motif engine cli runs eval ism variants study
               pytorch onnx tasks footprint report legacy fuzz python install compat layers)
  add_subdirectory(${module})
endforeach()
if(CLIFT_HAS_CUDA)
  add_subdirectory(cuda)
endif()
