/* Functions that exporters take apart, such as GELU and layer normalisation. Their pieces would
 * give the same results and the same scores, but more slowly. */
#ifndef CLIFT_IMPORT_ONNX_PATTERNS_H
#define CLIFT_IMPORT_ONNX_PATTERNS_H

#include "import/onnx/tensor.h"

/** If the node being read is the last piece of such a function, this builds the whole. The earlier
 *  pieces are pruned later, unless something else reads them. */
bool onnx_build_pattern(onnx_builder *b, onnx_tensor *result);

#endif
