/* Tensors that the file stores, in itself or in data files beside it. */
#ifndef CLIFT_IMPORT_ONNX_STORED_H
#define CLIFT_IMPORT_ONNX_STORED_H

#include "import/onnx/tensor.h"

/** The constant may point into `stored`. Any data file is added to the network's files. */
onnx_tensor onnx_read_stored(onnx_builder *b, const Onnx__Tensor *stored);

#endif
