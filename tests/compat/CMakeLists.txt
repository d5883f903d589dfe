# What release 0.1.0 offered must go on working. See README.md.
foreach(name api abi)
  add_executable(test_compat_${name} api.c)
  target_link_libraries(test_compat_${name} PRIVATE clift_library m)
  add_test(NAME compat/${name} COMMAND test_compat_${name} ${PROJECT_SOURCE_DIR}/tests/fixtures
                                       ${CMAKE_CURRENT_SOURCE_DIR}/inputs)
endforeach()
target_include_directories(test_compat_abi BEFORE PRIVATE release_headers)

if(NOT CLIFT_TEST_PYTHON)
  return()
endif()
clift_pytest(commands)
if(NOT CLIFT_SANITIZE) # neither Python nor a plain program can load a sanitized library
  clift_pytest(python)
  clift_pytest(prefix)
  set_tests_properties(compat/prefix PROPERTIES RESOURCE_LOCK install_manifest)
endif()
