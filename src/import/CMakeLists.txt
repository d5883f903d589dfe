clift_messages(tensorflow/tensorflow.proto)
clift_messages(onnx/onnx.proto)

clift_folder(import LINKS
  PUBLIC clift_graph
  PRIVATE clift_store clift_onnx_messages clift_tensorflow_messages
          Dependency::ARCHIVE Dependency::HDF5 Dependency::NETTLE Dependency::ZLIB)
