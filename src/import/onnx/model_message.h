/* Unpacking the file. Protobuf would copy every weight, so large ones are left in the file, and
 * read from there when they are needed. */
#ifndef CLIFT_IMPORT_ONNX_MODEL_MESSAGE_H
#define CLIFT_IMPORT_ONNX_MODEL_MESSAGE_H

#include "import/importer.h"
#include "onnx.pb-c.h"

/** Such an initializer has `raw_offset` and `raw_size` in place of `raw`. Free *model even on
 * failure. */
CLIFT_NODISCARD clift_status onnx_unpack_model(const clift_model_path *path, Onnx__Model **model,
                                               clift_error *err);

#endif
