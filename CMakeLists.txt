cmake_minimum_required(VERSION 3.18)
project(clift VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Predictions and DeepSHAP scores from Keras and PyTorch models")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
option(CLIFT_TESTS "Build the tests if cmocka is found" ON)
option(CLIFT_WERROR "Treat warnings as errors" OFF)
set(CLIFT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(CLIFT_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Reference models and TensorFlow outputs; tests that need them are skipped without")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla $<$<BOOL:${CLIFT_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  add_compile_options(-Wno-missing-field-initializers) # it also warns of designated initializers
endif()
if(CLIFT_SANITIZE)
  add_compile_options(-fsanitize=${CLIFT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLIFT_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/openblas.cmake)
include(cmake/folders.cmake)
# Each folder uses only those before it.
set(CLIFT_LIBRARY_FOLDERS
    base graph cpu device genome image store motif import model engine run tools jobs legacy)
foreach(folder ${CLIFT_LIBRARY_FOLDERS} cli)
  add_subdirectory(src/${folder})
endforeach()

include(cuda/find.cmake)
if(CLIFT_HAS_CUDA)
  add_subdirectory(cuda)
endif()

if(CLIFT_TESTS AND TARGET Dependency::CMOCKA)
  enable_testing()
  set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${PROJECT_SOURCE_DIR}/tests/environment.cmake)
  add_subdirectory(scripts/bundle/models) # like the GPU tests, it is only in the bundle
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
