/* Which axis of an output holds its tracks. ONNX does not say, and heads such as NAME:sum:TRACK
 * depend on it. */
#ifndef CLIFT_IMPORT_ONNX_OUTPUT_AXES_H
#define CLIFT_IMPORT_ONNX_OUTPUT_AXES_H

#include "import/onnx/tensor.h"

/** Whether that is the axis after the samples, and not the last. A guess is noted in the network.
 */
bool onnx_has_tracks_first(onnx_builder *b, onnx_tensor output);

#endif
