/* An ONNX file does not say which tool trained its model, so that tool's conventions are assumed
 * from the file's order of axes: PyTorch has channels first, and Keras last. */
#ifndef CLIFT_MODEL_EXPORTED_H
#define CLIFT_MODEL_EXPORTED_H

#include "model/model.h"

/** Sets the network's `conventions`, if it came from ONNX.
 *  @param logits and `logcounts` are its BPNet outputs, or CLIFT_NO_PORT. */
void clift_assume_conventions(clift_model *model, int logits, int logcounts);

/** False for an ONNX output that an activation keeps positive, as one of probabilities or coverage
 * is. */
bool clift_could_be_logits(const clift_model *model, int output);

void clift_note_assumed_conventions(const clift_model *model, const clift_observer *observer);

#endif
