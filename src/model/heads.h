/* From heads, as users name them, to the targets that are explained. */
#ifndef CLIFT_MODEL_HEADS_H
#define CLIFT_MODEL_HEADS_H

#include "clift/ports.h"
#include "graph/targets.h"
#include "model/model.h"

/** Starts as {0}. The weighted heads come last. */
typedef struct {
    clift_target *targets;
    char **names;
    int count, weighted;
    int weighted_output;
    size_t weight_count; /* of each weighted head */
} clift_heads;

/** Release `heads` even on failure. */
CLIFT_NODISCARD clift_status clift_heads_choose(const clift_model *model,
                                                const clift_engine_options *options,
                                                clift_heads *heads, clift_error *err);
void clift_heads_release(clift_heads *heads);

/** Appends one head, with a copy of `name`. */
CLIFT_NODISCARD clift_status clift_heads_add(clift_heads *heads, const char *name,
                                             clift_target target, clift_error *err);
/** Appends one for each value of an output. */
CLIFT_NODISCARD clift_status clift_heads_add_output(clift_heads *heads, const clift_model *model,
                                                    int output, clift_error *err);

/** The plain sum of a target's cells, among the `values` of its whole output. */
float clift_sum_target(const clift_model *model, const clift_target *target, const float *values);

static inline size_t clift_target_cells(const clift_target *target)
{
    return (size_t)(target->rows.end - target->rows.begin) *
           CLIFT_CEIL_DIV(target->channels.end - target->channels.begin, target->skip + 1);
}

#endif
