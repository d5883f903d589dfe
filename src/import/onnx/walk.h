/* Reading a graph's nodes in order. One that is refused is noted, and those that need its results
 * are passed over. */
#ifndef CLIFT_IMPORT_ONNX_WALK_H
#define CLIFT_IMPORT_ONNX_WALK_H

#include "import/onnx/builder.h"

void onnx_read_initializers(onnx_builder *b, const Onnx__Graph *graph);
void onnx_read_nodes(onnx_builder *b, const Onnx__Graph *graph);
/** For when the nodes cannot be read. */
void onnx_note_unknown_ops(onnx_builder *b, const Onnx__Graph *graph);

#endif
