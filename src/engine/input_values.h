/* The values of one input, a row for each sample, from a user's text table or .npy file. */
#ifndef CLIFT_ENGINE_INPUT_VALUES_H
#define CLIFT_ENGINE_INPUT_VALUES_H

#include "engine/value_limits.h"

typedef struct {
    const clift_tensor_info *input;
    clift_value_limits limits;
    float *values; /* the caller's, with room for one row more than `rows` */
    size_t rows;

    /* What reading found. The caller checks the count. */
    size_t rows_found;
    bool has_header, has_row_names;
} clift_input_values;

/** Every value must be finite, and within the limits. Callers add the path to an error. */
CLIFT_NODISCARD clift_status clift_read_input_values(const char *path,
                                                     const clift_observer *observer,
                                                     clift_input_values *table, clift_error *err);

#endif
