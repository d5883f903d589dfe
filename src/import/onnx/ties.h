/* A division is usually a product with a reciprocal, which is faster and folds into weights. But
 * that may be a bit off, which matters at a tie, as in count / 100 >= 0.3. */
#ifndef CLIFT_IMPORT_ONNX_TIES_H
#define CLIFT_IMPORT_ONNX_TIES_H

#include "import/onnx/builder.h"

/** Notes the values that reach a comparison or a rounding without passing through a layer. */
void onnx_find_compared(onnx_builder *b, const Onnx__Graph *graph);

/** Whether the result of the node being read is one of them. */
bool onnx_is_compared(const onnx_builder *b);

#endif
