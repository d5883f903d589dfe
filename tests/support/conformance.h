/* What every device must pass, at the tolerances of its precision. */
#ifndef CLIFT_TESTS_CONFORMANCE_H
#define CLIFT_TESTS_CONFORMANCE_H

#include "clift/engine.h"
#include "graph/backend.h"
#include "support/testing.h"

/** A program against the scalar definitions. `inputs` are as an executor takes them for `all`. */
void check_program(clift_device *device, const clift_graph *program, void *const *inputs,
                   clift_workload all, double tolerance, const char *what);

/** An op against its scalar definition, `cases` times, whole and on some rows only. */
void check_op_cases(clift_device *device, const clift_op *op, int cases);
/** The same for every op. */
void check_op_table(clift_device *device, int cases);

/** Wide convolutions of every density, with the elementwise nodes that may follow them. */
void check_conv_steps(clift_device *device, int cases);

/** The prediction, explanation and gradient of `count` random 1D networks, and half as many 2D and
 *  mixed ones, against the scalar definitions. */
void check_random_networks(clift_device *device, int count);

/** Their mutagenesis, against the change in the whole network's results. */
void check_random_mutations(clift_device *device, int count);

typedef struct {
    const char *model, *expected; /* paths */
    clift_shap_options shap;      /* the references come from the file */
    bool has_max_pool;
} expected_case;

/** A model against the first `rows` rows, or all if fewer, of TensorFlow's results. */
void check_model(clift_device *device, const expected_case *test, size_t rows);

/** The same for every model in tests/fixtures, and in the shared reference data. */
void check_fixture_models(clift_device *device, size_t rows);
void check_reference_models(clift_device *device, size_t rows);

#endif
