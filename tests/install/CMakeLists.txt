# Built here too, so that the project's warnings and linters cover it.
add_executable(example_attribute ${PROJECT_SOURCE_DIR}/examples/attribute.c)
target_link_libraries(example_attribute PRIVATE clift_library)

if(NOT CLIFT_TEST_PYTHON OR CLIFT_SANITIZE)
  return()
endif()

foreach(name prefix debian pip bundle check check_models configure)
  clift_pytest(${name})
  set_tests_properties(install/${name} PROPERTIES LABELS slow)
endforeach()
set_tests_properties(install/pip PROPERTIES COST 1000) # the longest, so it starts first
set_tests_properties(install/prefix install/debian PROPERTIES RESOURCE_LOCK install_manifest)
