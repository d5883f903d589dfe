# ONNX files, against ONNX's own tests, ONNX Runtime and PyTorch. zoo/run has the tests that need
# PyTorch itself.
if(CLIFT_TEST_PYTHON AND NOT CLIFT_SANITIZE) # Python cannot load a sanitized library
  foreach(name corners files nodes random_graphs exports)
    clift_pytest(${name})
  endforeach()
endif()
