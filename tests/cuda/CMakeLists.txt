# The simulated GPU: libraries with NVIDIA's names, in a folder of their own. Never installed.
set(simulator ${CMAKE_CURRENT_BINARY_DIR}/simulator)
set(hot_sources simulator/adder.c simulator/ptx/access.c simulator/ptx/arithmetic.c
  simulator/ptx/collective.c simulator/ptx/run.c)
add_library(simulated_cuda SHARED ${hot_sources} simulator/driver.c simulator/launch.c
  simulator/memory.c simulator/ptx/instructions.c simulator/ptx/parse.c simulator/ptx/symbols.c
  simulator/ptx/tokens.c simulator/rules.c simulator/streams.c)
target_link_libraries(simulated_cuda PUBLIC clift_cuda_headers clift_base)
# These must vectorise in every build, and check a kernel's accesses themselves.
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS
  "-O3;-fno-sanitize=all;-fno-trapping-math;-fno-math-errno;-ffp-contract=off")
add_library(simulated_cublas SHARED simulator/cublas.c)
add_library(simulated_cudnn SHARED simulator/cudnn.c)
add_library(simulated_cublas_light SHARED simulator/part.c)
add_library(simulated_cudnn_engines SHARED simulator/part.c)
get_filename_component(openblas_folder ${OPENBLAS_LIBRARY} DIRECTORY)
find_library(SIMULATOR_BLAS openblas HINTS ${openblas_folder}) # the shared one, if there is one
foreach(target simulated_cublas simulated_cudnn)
  target_include_directories(${target} SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE simulated_cuda ${SIMULATOR_BLAS} ${CMAKE_DL_LIBS})
endforeach()
add_dependencies(simulated_cudnn simulated_cudnn_engines simulated_cublas simulated_cublas_light)

function(simulate target name version)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${simulator})
endfunction()
simulate(simulated_cuda cuda 1)
simulate(simulated_cublas cublas 13)
simulate(simulated_cublas_light cublasLt 13)
simulate(simulated_cudnn cudnn 9)
simulate(simulated_cudnn_engines cudnn_engines_precompiled 9)
file(MAKE_DIRECTORY ${simulator})
foreach(name cublas cublasLt)
  file(CREATE_LINK lib${name}.so.13 ${simulator}/lib${name}.so.12 SYMBOLIC)
endforeach()
foreach(part graph ops cnn heuristic engines_runtime_compiled)
  file(CREATE_LINK libcudnn.so.9 ${simulator}/libcudnn_${part}.so.9 SYMBOLIC)
endforeach()

add_library(clift_test_gpu STATIC gpu.c networks.c)
target_compile_definitions(clift_test_gpu PRIVATE CLIFT_SIMULATOR="${simulator}")
target_link_libraries(clift_test_gpu PUBLIC clift_test_conformance clift_test_command)
add_dependencies(clift_test_gpu clift_cuda simulated_cudnn)

clift_test(ops LIBRARIES clift_test_gpu)
clift_test(batches LIBRARIES clift_test_gpu)
clift_test(methods LIBRARIES clift_test_gpu)
clift_test(fixtures LIBRARIES clift_test_gpu)
clift_test(commands LIBRARIES clift_test_gpu)
clift_test(reference SHARED LIBRARIES clift_test_gpu)
clift_test(faults LIBRARIES clift_test_gpu clift_cuda_headers)
clift_test(split_sums LIBRARIES simulated_cuda)

set(test_kernels ${CMAKE_CURRENT_BINARY_DIR}/test_kernels.fatbin)
add_custom_command(OUTPUT ${test_kernels}
  COMMAND ${CLIFT_NVCC} --fatbin --no-compress -lineinfo -gencode=arch=compute_80,code=compute_80
          -o ${test_kernels} ${CMAKE_CURRENT_SOURCE_DIR}/simulator/test_kernels.cu
  DEPENDS simulator/test_kernels.cu VERBATIM)
clift_test(simulator SOURCES ${test_kernels} LIBRARIES simulated_cuda simulated_cublas)
target_compile_definitions(test_cuda_simulator PRIVATE CLIFT_TEST_KERNELS="${test_kernels}")

# Like the program, a suite finds the module beside itself.
foreach(name ops batches methods fixtures commands reference faults)
  set_target_properties(test_cuda_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

# With --gpu, these run on a real GPU instead, and are skipped without one.
foreach(name ops batches methods fixtures commands reference)
  add_test(NAME gpu/${name} COMMAND test_cuda_${name} --gpu)
  set_tests_properties(gpu/${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

list(JOIN CLIFT_CUDA_ARCHITECTURES "," architectures)
target_compile_definitions(test_cuda_faults PRIVATE CLIFT_ARCHITECTURES=${architectures}
  CLIFT_MODULE="$<TARGET_FILE:clift_cuda>" CLIFT_TOOLKIT="${CLIFT_CUDNN_INCLUDE_DIR}/..")
