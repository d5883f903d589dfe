# libclift.so: the functions that the public headers mark with CLIFT_API.
set(exports ${PROJECT_SOURCE_DIR}/packaging/libclift.map)
list(TRANSFORM CLIFT_LIBRARY_FOLDERS PREPEND clift_ OUTPUT_VARIABLE folders)

# Released functions and structs never change, so neither does the SONAME.
add_library(clift_library SHARED ${PROJECT_SOURCE_DIR}/src/clift.h)
set_target_properties(clift_library PROPERTIES
  OUTPUT_NAME clift EXPORT_NAME clift LINKER_LANGUAGE C LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION 0.1)
foreach(folder ${folders})
  target_sources(clift_library PRIVATE $<TARGET_OBJECTS:${folder}>)
endforeach()
target_link_libraries(clift_library PRIVATE ${folders})
target_link_options(clift_library PRIVATE LINKER:--version-script=${exports})
target_include_directories(clift_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)

# The Python package as links, so that PYTHONPATH=build/python runs it without installing.
set(package ${PROJECT_BINARY_DIR}/python/clift)
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/clift/*.py)
file(MAKE_DIRECTORY ${package})
foreach(file ${modules} ${PROJECT_BINARY_DIR}/libclift.so)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
