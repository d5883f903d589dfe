/* A model's inputs and outputs, whose first axis is the samples. */
#ifndef CLIFT_IMPORT_ONNX_PORTS_H
#define CLIFT_IMPORT_ONNX_PORTS_H

#include "import/onnx/tensor.h"

/** Chooses the batch and the sizes that the file leaves open. Initializers must have their names
 * already. */
void onnx_read_inputs(onnx_builder *b, const Onnx__Graph *graph);

void onnx_add_output(onnx_builder *b, const char *name);

#endif
