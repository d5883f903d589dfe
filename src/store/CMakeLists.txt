clift_folder(store LINKS
  PUBLIC clift_base
  PRIVATE PkgConfig::BLOSC PkgConfig::DEFLATE PkgConfig::HDF5)
