# The target `bundle`: clift and its libraries in one relocatable archive. See docs/bundle.md.
if(CLIFT_SANITIZE) # a sanitizer's runtime cannot be renamed, as every bundled library is
  return()
endif()

set(bundle_name clift-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(bundle_work ${PROJECT_BINARY_DIR}/bundle-work)
set(bundle_scripts ${PROJECT_SOURCE_DIR}/scripts/bundle)

set(bundle_targets "")
set(bundle_files "")
foreach(target clift clift_cuda test_cuda_ops test_cuda_batches test_cuda_fixtures
               test_cuda_commands test_cuda_reference)
  if(TARGET ${target})
    list(APPEND bundle_targets ${target})
    string(APPEND bundle_files " [[$<TARGET_FILE:${target}>]]")
  endif()
endforeach()

# A configuration of its own, since include(CPack) would claim the project's install rules.
file(GENERATE OUTPUT ${bundle_work}/CPackConfig.cmake CONTENT "
set(CPACK_GENERATOR TXZ)
set(CPACK_THREADS 0)
set(CPACK_PACKAGE_NAME clift)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_DESCRIPTION [[clift and its libraries]])
set(CPACK_PACKAGE_FILE_NAME ${bundle_name})
set(CPACK_PACKAGE_DIRECTORY [[${PROJECT_BINARY_DIR}]])
set(CPACK_INSTALLED_DIRECTORIES [[${bundle_work}/stage]] .)
execute_process(COMMAND [[${bundle_scripts}/stage]] [[${bundle_work}/stage]]
                        [[${OPENBLAS_ARCHIVE}]] ${bundle_files}
                RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR [[The bundle's files could not be gathered]])
endif()
")

set(bundle_command ${CMAKE_CPACK_COMMAND} --config ${bundle_work}/CPackConfig.cmake)
add_custom_target(bundle COMMAND ${bundle_command} VERBATIM USES_TERMINAL)
add_dependencies(bundle ${bundle_targets})

if(CMOCKA_FOUND)
  add_test(NAME bundle/rehearsal
    COMMAND ${bundle_scripts}/test ${PROJECT_BINARY_DIR}/${bundle_name}.tar.xz
            ${CLIFT_SHARED_DIR}/reference ${bundle_command})
  set_tests_properties(bundle/rehearsal PROPERTIES LABELS slow SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
