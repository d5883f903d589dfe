clift_folder(graph LINKS PUBLIC clift_base)

# The headers hold the op list and every struct that a program shares with a back end's module.
file(GLOB headers CONFIGURE_DEPENDS *.h ops/*.h ../base/allocations.h ../clift/device.h
     ../clift/element.h ../clift/observer.h ../clift/status.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header ${headers})
  file(SHA256 ${header} digest)
  string(SHA256 interface "${interface}${digest}")
endforeach()
string(SUBSTRING ${interface} 0 12 interface)
set_source_files_properties(module.c PROPERTIES
  COMPILE_DEFINITIONS CLIFT_INTERFACE="${PROJECT_VERSION}+${interface}")
