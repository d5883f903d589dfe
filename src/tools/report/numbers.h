/* Arrays of floats, on their way from a run's files into the page's JSON. */
#ifndef CLIFT_TOOLS_REPORT_NUMBERS_H
#define CLIFT_TOOLS_REPORT_NUMBERS_H

#include <jansson.h>

#include "store/h5_input.h"

/** Starts as {0}. Free `values`, even on failure. */
typedef struct {
    int rank;
    size_t shape[CLIFT_MAX_ROW_RANK + 1];
    size_t count;
    float *values;
} clift_numbers;

#define CLIFT_EVERY_ROW SIZE_MAX

CLIFT_NODISCARD clift_status clift_read_numbers(clift_h5_input *file, const char *dataset,
                                                size_t row, clift_numbers *out, clift_error *err);

/** Keeps the middle of the first axis: at most `reach` positions on either side of length / 2. */
void clift_keep_middle(clift_numbers *numbers, size_t reach);

/** Gives null if memory runs out. */
typedef json_t *clift_encoder(const clift_numbers *numbers);

/** {shape, float32: the bytes in base 64} */
clift_encoder clift_as_floats;
/** The letters of a one-hot sequence. */
clift_encoder clift_as_letters;

/** The values that clift_as_floats encoded, to be freed; null if memory runs out. */
float *clift_decode_floats(const json_t *array, size_t *count);

#endif
