# scripts/install-dependencies installs all of these on Debian and Ubuntu.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(BLOSC REQUIRED IMPORTED_TARGET blosc>=1.16)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5>=1.10.3)
pkg_check_modules(HTSLIB REQUIRED IMPORTED_TARGET htslib)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg>=2.1) # libjpeg-turbo
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng>=1.6)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)

find_program(PROTOC_C protoc-c REQUIRED)
find_library(BIGWIG_LIBRARY BigWig REQUIRED)
find_path(BIGWIG_INCLUDE_DIR bigWig.h PATH_SUFFIXES libBigWig REQUIRED)

# clift_messages(FOLDER/NAME.proto) makes the library clift_NAME_messages. Generated code is a
# library of its own so that the project's warnings do not apply to it.
function(clift_messages proto)
  get_filename_component(name ${proto} NAME_WE)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR}/${proto} DIRECTORY)
  set(library clift_${name}_messages)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c)
  add_custom_command(
    OUTPUT ${generated}.c ${generated}.h
    COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${folder} ${name}.proto
    DEPENDS ${proto}
    VERBATIM)
  add_library(${library} STATIC ${generated}.c)
  target_compile_options(${library} PRIVATE -w -fvisibility=hidden)
  target_include_directories(${library} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${library} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()
