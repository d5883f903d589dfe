/* The names of a model's values, and what those of its files and layers suggest. */
#ifndef CLIFT_MODEL_NAMES_H
#define CLIFT_MODEL_NAMES_H

#include "base/text.h"
#include "model/model.h"

/** Class names name the last axis of each output that has as many channels. These two give null for
 *  other outputs, and the first also for one that runs along the sequence. */
const char *clift_class_name(const clift_model *model, int output, int index);
const char *clift_track_class(const clift_model *model, int output, int track);

/** The output that a class's name alone stands for, or CLIFT_NO_PORT. */
int clift_first_output_with_classes(const clift_model *model);

/** CLASS, or NAME:CLASS in a later output. Otherwise NAME:INDEX, or NAME for a single value.
 *  An index counts in the file's order of axes. */
clift_name_buffer clift_value_name(const clift_model *model, int output, int index);
/** The same for the sum of a track over its positions: otherwise NAME:sum:TRACK, or NAME:sum. */
clift_name_buffer clift_track_sum_name(const clift_model *model, int output, int track);

/** The outputs' names as datasets and columns have them; null if `memory` fails. */
const char **clift_safe_output_names(const clift_model_info *info, clift_allocations *memory);

/* The rest is grounds for a warning, never more. */

/** Whether two names differ by more than those of one model's folds do. */
bool clift_are_named_apart(const clift_model_info *a, const clift_model_info *b);

/** Whether it seems to be ChromBPNet's model of the enzyme's bias. */
bool clift_seems_bias_model(const clift_model_info *info);

#endif
