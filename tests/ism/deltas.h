/* A mutator's deltas, and the same worked out in double from plain predictions. */
#ifndef CLIFT_TESTS_ISM_DELTAS_H
#define CLIFT_TESTS_ISM_DELTAS_H

#include "clift/ism.h"
#include "support/testing.h"

clift_model *load_model(const char *path);
clift_device *open_cpu(int threads);

/** Seeded bases and controls. Every row but the first has unknown bases at its centre. */
clift_arrays random_rows(const clift_model *model, size_t rows);

/** By head: (rows, window, 4). `options` must give the window. */
float **mutate(const clift_model *model, clift_device *device, clift_ism_options options,
               clift_arrays arrays);

/** Holds all heads to their definitions. `tolerance` is relative to the size of a head's outputs,
 *  since the definitions subtract rounded predictions. */
void check_deltas(const clift_model *model, clift_device *device, clift_ism_options options,
                  clift_arrays arrays, double tolerance);

/** The same for every kind of model in tests/fixtures, on its whole input or `window` of it. */
void check_fixture_deltas(clift_device *device, int window, bool full);

#endif
