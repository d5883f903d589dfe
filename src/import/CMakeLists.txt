clift_messages(tensorflow/tensorflow.proto)

clift_folder(import LINKS
  PUBLIC clift_graph
  PRIVATE clift_store clift_tensorflow_messages PkgConfig::ARCHIVE PkgConfig::HDF5 PkgConfig::NETTLE PkgConfig::ZLIB)
