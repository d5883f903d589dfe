if(NOT CLIFT_TEST_PYTHON)
  return()
endif()

clift_pytest(downstream)
clift_pytest(probes)
if(NOT CLIFT_SANITIZE) # Python cannot load a sanitized library
  foreach(name abi results roles inputs process manual)
    clift_pytest(${name})
  endforeach()
endif()
