clift_folder(jobs LINKS PUBLIC clift_tools PRIVATE PkgConfig::HDF5 PkgConfig::HTSLIB)
