/* The nodes that cannot be run, gathered so that one message lists them all. */
#ifndef CLIFT_IMPORT_ONNX_REFUSALS_H
#define CLIFT_IMPORT_ONNX_REFUSALS_H

#include "import/onnx/builder.h"

/** Records that a node is refused. @param cause null if its op is unknown. */
void onnx_note_refusal(onnx_builder *b, const Onnx__Node *node, const char *cause);

/** Fails, listing them. */
_Noreturn void onnx_report_refusals(onnx_builder *b);

#endif
