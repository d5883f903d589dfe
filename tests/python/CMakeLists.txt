if(NOT CLIFT_TEST_PYTHON)
  return()
endif()

clift_pytest(downstream)
clift_pytest(probes)
if(NOT CLIFT_SANITIZE) # Python cannot load a sanitized library
  foreach(name abi results outputs roles inputs process manual model_files advice run onnx
               gradient regions folders)
    clift_pytest(${name})
  endforeach()
  clift_pytest(shared_models SHARED)
endif()
