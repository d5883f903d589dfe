#ifndef CLIFT_BUNDLE_KERAS_WRITER_H
#define CLIFT_BUNDLE_KERAS_WRITER_H

#include "base/error.h"
#include "weights.h"

/** Starts as {0}, but for the seed. A failure is left in the weights' `memory`. */
typedef struct {
    const char *layers; /* as JSON, parted by commas */
    int layer_count;
    weight_list weights; /* LAYER/kernel and LAYER/bias, for each layer that has them */
} keras_model;

/** Appends a layer, whose inputs may be null. The first layer is the model's input.
 *  @param format more members of its config, each after a comma. @return its name. */
CLIFT_PRINTF(5)
const char *add_layer(keras_model *model, const char *class_name, const char *input,
                      const char *second_input, const char *format, ...);

CLIFT_NODISCARD clift_status write_keras_file(clift_folder *folder, const char *name,
                                              keras_model *model, const char *logits,
                                              const char *logcounts, clift_error *err);

#endif
