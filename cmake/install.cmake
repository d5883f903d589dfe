# What `cmake --install`, the .deb and the Python wheel hold. See docs/install.md.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(packaging/library.cmake)

set(manual ${PROJECT_BINARY_DIR}/clift.1)
add_custom_command(OUTPUT ${manual}
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/write-manual ${manual}
          ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:clift>
  DEPENDS clift packaging/write-manual VERBATIM)
add_custom_target(clift_manual ALL DEPENDS ${manual})

# The folder that `clift examples` prints. It is gathered here so that build/clift finds it too.
set(examples ${PROJECT_BINARY_DIR}/share/clift)
file(GLOB files LIST_DIRECTORIES false CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     cluster/* examples/* models/demo/* models/demo-study/* models/*.torch scripts/write_expected.py)
foreach(file ${files})
  string(REGEX REPLACE "^(models|scripts)/" "" name ${file})
  configure_file(${file} ${examples}/${name} COPYONLY)
endforeach()

# Dependencies outside the system's folders, as on a cluster, are still found once installed.
# To make room for changing the path later, CMake would end it with an empty entry, which means that
# libraries are loaded from the working folder.
set_target_properties(clift clift_library PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

set(bin ${CMAKE_INSTALL_BINDIR})
set(share ${CMAKE_INSTALL_DATADIR})
set(module_folders lib/clift) # where src/device/gpus.c looks, whatever the libraries' folder is
if(SKBUILD) # pip may put a wheel's commands and its package far apart, so each gets the module
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(share ${SKBUILD_DATA_DIR}/share)
  set(module_folders ${SKBUILD_DATA_DIR}/lib/clift clift)
endif()

install(TARGETS clift DESTINATION ${bin})
install(FILES ${manual} DESTINATION ${share}/man/man1)
install(FILES packaging/clift.bash DESTINATION ${share}/bash-completion/completions RENAME clift)
install(FILES packaging/clift.zsh DESTINATION ${share}/zsh/site-functions RENAME _clift)
install(DIRECTORY ${examples} DESTINATION ${share} USE_SOURCE_PERMISSIONS)
if(TARGET clift_cuda)
  foreach(folder ${module_folders})
    install(TARGETS clift_cuda DESTINATION ${folder})
  endforeach()
endif()

if(SKBUILD) # a wheel cannot hold links, so the library has its one plain name
  set_property(TARGET clift_library PROPERTY VERSION)
  set_property(TARGET clift_library PROPERTY SOVERSION)
  install(TARGETS clift_library DESTINATION clift)
  if(CLIFT_LICENCES) # those of the libraries that a release links in
    install(DIRECTORY ${CLIFT_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  endif()
  return()
endif()

install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
set(openblas_notice /usr/share/doc/libopenblas-dev/copyright) # its code is in the binaries
install(FILES ${openblas_notice} DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright.openblas
        OPTIONAL)

install(TARGETS clift_library EXPORT clift INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/clift.h TYPE INCLUDE)
install(DIRECTORY src/clift TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/clift)
install(EXPORT clift NAMESPACE clift:: DESTINATION ${cmake_folder} FILE clift-config.cmake)
write_basic_package_version_file(clift-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/clift-config-version.cmake DESTINATION ${cmake_folder})

# Its paths are relative to the file, so that `cmake --install --prefix` and moving both work.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/clift.pc.in clift.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clift.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clift authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Runs BPNet, ChromBPNet, Cherimoya and SimCLR models as they were saved.
This package has the command, the C library and its headers, and a demo.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
