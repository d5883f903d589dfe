clift_folder(tools LINKS
  PUBLIC clift_engine clift_motif clift_run
  PRIVATE Dependency::ARCHIVE Dependency::HDF5 Dependency::NETTLE)

file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set_source_files_properties(report/page.c PROPERTIES
  COMPILE_DEFINITIONS CLIFT_PAGE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/report/page"
  OBJECT_DEPENDS "${page_files}")
