set(CLIFT_CUDA_ARCHITECTURES 80 89 90 CACHE STRING
    "Compute capabilities to compile for, lowest first; the last also gives PTX for newer GPUs")

set(images "")
foreach(architecture ${CLIFT_CUDA_ARCHITECTURES})
  list(APPEND images -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET CLIFT_CUDA_ARCHITECTURES -1 newest)
list(JOIN CLIFT_CUDA_ARCHITECTURES ", " architecture_names)

# Uncompressed, since the drivers of one major release do not all read the same compression. With
# no fused multiply-add, the kernels round alike, and as their PTX says.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernel.fatbin)
file(GLOB kernel_headers kernel/*.h ../src/base/*.h ../src/graph/*.h ../src/graph/ops/*.h)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CLIFT_NVCC} --fatbin --no-compress --fmad=false -std=c++17 -lineinfo
          ${images} -gencode=arch=compute_${newest},code=compute_${newest}
          $<$<BOOL:${CLIFT_WERROR}>:-Werror=all-warnings>
          -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/src
          -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/kernel/kernel.cu
  DEPENDS kernel/kernel.cu ${kernel_headers}
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(clift_cuda_headers INTERFACE)
target_include_directories(clift_cuda_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(clift_cuda_headers SYSTEM INTERFACE
  ${CLIFT_CUDA_INCLUDE_DIR} ${CLIFT_CUBLAS_INCLUDE_DIR} ${CLIFT_CUDNN_INCLUDE_DIR})

# It links to nothing of NVIDIA's, and exports only its entry point.
add_library(clift_cuda MODULE
  entry.c gpu_memory.c guard.c launches.c libraries.c lower_fused.c lower_library.c lower_split.c
  lower_whole.c lowering.c method.c nvidia.c queue.c schedule.c search.c split_weights.c status.c)
target_link_libraries(clift_cuda PRIVATE clift_cuda_headers clift_graph ${CMAKE_DL_LIBS})
target_link_options(clift_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(clift_cuda PROPERTIES
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(clift_cuda PRIVATE
  CLIFT_FATBIN="${fatbin}" CLIFT_ARCHITECTURES="${architecture_names}")
set_source_files_properties(entry.c PROPERTIES OBJECT_DEPENDS ${fatbin})
