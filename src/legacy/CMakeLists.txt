clift_folder(legacy LINKS PUBLIC clift_jobs PRIVATE PkgConfig::ARCHIVE PkgConfig::HDF5)
