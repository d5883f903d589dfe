/* What the names of a model's files and layers suggest. It is grounds for a warning, never more. */
#ifndef CLIFT_MODEL_NAMES_H
#define CLIFT_MODEL_NAMES_H

#include "clift/model.h"

/** Whether two names differ by more than those of one model's folds do. */
bool clift_are_named_apart(const clift_model_info *a, const clift_model_info *b);

/** Whether it seems to be ChromBPNet's model of the enzyme's bias. */
bool clift_seems_bias_model(const clift_model_info *info);

#endif
