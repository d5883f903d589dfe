# libclift.so: the functions that the public headers declare, and whatever they need.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/clift/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})

set(public_functions "")
foreach(header ${public_headers})
  file(READ ${header} text)
  string(REGEX REPLACE "typedef [^;{]*;" "" text "${text}")
  string(REGEX MATCHALL "clift_[a-z0-9_]+\\(" names "${text}")
  string(REPLACE "(" "" names "${names}")
  list(APPEND public_functions ${names})
endforeach()

set(exports ${PROJECT_BINARY_DIR}/libclift.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${public_functions}; local: *; };\n")
list(TRANSFORM public_functions PREPEND LINKER:--undefined= OUTPUT_VARIABLE wanted)

# Before 1.0 a minor release may change the structs, so it has a SONAME of its own.
add_library(clift_library SHARED ${PROJECT_SOURCE_DIR}/src/clift.h)
set_target_properties(clift_library PROPERTIES
  OUTPUT_NAME clift EXPORT_NAME clift LINKER_LANGUAGE C LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(clift_library PRIVATE clift_legacy)
target_link_options(clift_library PRIVATE ${wanted} LINKER:--version-script=${exports})
target_include_directories(clift_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)

# The Python package as links, so that PYTHONPATH=build/python runs it without installing.
set(package ${PROJECT_BINARY_DIR}/python/clift)
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/clift/*.py)
file(MAKE_DIRECTORY ${package})
foreach(file ${modules} ${PROJECT_BINARY_DIR}/libclift.so)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
