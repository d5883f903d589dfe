/* The values that a model's inputs can take, and that its outputs can be trusted with. A graph
 * holds integers as floats, and would round or misread others in silence. */
#ifndef CLIFT_ENGINE_VALUE_LIMITS_H
#define CLIFT_ENGINE_VALUE_LIMITS_H

#include "model/model.h"

typedef struct {
    bool whole;
    /* By value: the size of the smallest table that it indexes, or 0. Null if none does. */
    int *entries;
    bool wraps; /* a negative index counts from the table's end */
} clift_value_limits;

/** A failure is left in `memory`. */
clift_value_limits clift_input_limits(const clift_model *model, int input,
                                      clift_allocations *memory);

/** Checks one sample's values, in the file's order. The message names the first that is wrong. */
CLIFT_NODISCARD clift_status clift_check_input_values(const clift_tensor_info *input,
                                                      clift_value_limits limits,
                                                      const float *values, clift_error *err);

/** The same for an output of CLIFT_METHOD_RUN, which may be infinite, as a masked logit is. */
CLIFT_NODISCARD clift_status clift_check_output_values(const clift_model *model, int output,
                                                       const float *values, clift_error *err);

#endif
