clift_folder(base LINKS PUBLIC PkgConfig::JANSSON PkgConfig::HTSLIB Threads::Threads m)
target_include_directories(clift_base PUBLIC ${PROJECT_SOURCE_DIR}/src)
