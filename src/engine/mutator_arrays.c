/* Running a mutator on the caller's arrays. */
#include "base/pipeline.h"
#include "engine/mutator.h"

typedef struct {
    const clift_mutator *mutator;
    const clift_arrays *arrays;
} array_run;

/* @return whether the results are finite. */
static bool unload_row(const array_run *run, int worker, int row, size_t place)
{
    const clift_mutator *mutator = run->mutator;
    float *const *scores = run->arrays->scores;
    const size_t offset = place * clift_mutator_window(mutator) * CLIFT_ACGT;
    bool finite = clift_engine_row_is_finite(mutator->engine, worker, row);

    for (int head = 0; scores && head < clift_mutator_head_count(mutator); head++)
        if (scores[head])
            finite &= clift_mutator_deltas(mutator, worker, row, head, scores[head] + offset, NULL);
    return finite;
}

static clift_status run_block(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)slot;
    const array_run *run = context;
    const clift_mutator *mutator = run->mutator;
    const size_t first = block * mutator->batch_rows;
    const int rows = (int)CLIFT_MIN((size_t)mutator->batch_rows, run->arrays->rows - first);
    clift_status status;

    clift_engine_load_arrays(mutator->engine, run->arrays, worker, first, rows);
    if ((status = clift_engine_compute(mutator->engine, worker, rows, err)) ||
        (status = clift_mutate(mutator, worker, rows, err)))
        return status;
    for (int row = 0; row < rows; row++)
        if (!unload_row(run, worker, row, first + row))
            return clift_fail(err, CLIFT_EINVAL, "row %zu: the model's results are not finite",
                              first + row);
    return CLIFT_OK;
}

clift_status clift_mutator_run(clift_mutator *mutator, const clift_arrays *arrays, clift_error *err)
{
    const clift_status status = clift_engine_check_arrays(mutator->engine, arrays, err);
    if (status)
        return status;
    return clift_pipeline_run(
        &(clift_pipeline){.blocks = CLIFT_CEIL_DIV(arrays->rows, mutator->batch_rows),
                          .workers = mutator->workers,
                          .slots = 4 * mutator->workers,
                          .context = &(array_run){mutator, arrays},
                          .work = run_block},
        err);
}
