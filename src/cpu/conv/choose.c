#include "cpu/conv/methods.h"

#include <stdlib.h>

#include "graph/plan.h"

enum { SAMPLED_ROWS = 16, LEAST_SPARSE_WIDTH = 16, CACHED_WEIGHTS = 64 << 10 };

int clift_tile_lines(const clift_conv_task *task, int lines, int line_pixels)
{
    const clift_conv *conv = &task->conv;
    const double weights =
        (double)conv->rows.taps * conv->columns.taps * task->in.channels * conv->filters;
    const int pixels = weights > CACHED_WEIGHTS || conv->filters < LEAST_SPARSE_WIDTH ? 48 : 24;
    const int usual = CLIFT_CEIL_DIV(pixels, line_pixels);
    if (weights <= CLIFT_LARGE_WEIGHTS || !task->isa->lanes || lines <= usual)
        return usual;
    /* There are then few tiles, so they are made equal, and as many for every thread. */
    const int tiles = CLIFT_ROUND_UP(CLIFT_CEIL_DIV(lines, 2 * usual), task->threads);
    return CLIFT_MAX(CLIFT_CEIL_DIV(lines, tiles), CLIFT_CEIL_DIV(usual, 2));
}

static bool may_be_sparse(const clift_conv_task *task)
{
    return clift_direct_suits(task) &&
           task->conv.rows.taps * CLIFT_CEIL_DIV(task->in.channels, 64) <= CLIFT_SPARSE_WORDS &&
           task->in.channels >= LEAST_SPARSE_WIDTH && task->conv.filters >= LEAST_SPARSE_WIDTH;
}

static clift_status conv_prepare(const clift_lead_task *lead, void **state, size_t *scratch_floats,
                                 clift_error *err)
{
    const clift_node *node = lead->node;
    const clift_window window = node->params.window;
    const clift_conv_task task = {
        lead->isa,
        {window.rows, clift_merged_slide(window.columns, node->shape.targets), node->shape.channels,
         node->weights.data, .bias = node->bias.data},
        clift_merge_targets(lead->in[0]),
        clift_merge_targets(node->shape),
        lead->has_mask,
        lead->keeps_ties,
        lead->threads};
    clift_cpu_conv *conv = *state = calloc(1, sizeof *conv);

    if (!conv)
        return clift_out_of_memory(err);
    conv->task = task;
    clift_status status = clift_winograd_suits(&task) ? clift_winograd_prepare(conv, err)
                          : clift_direct_suits(&task) ? clift_direct_prepare(conv, err)
                                                      : clift_im2col_prepare(conv, err);
    if (!status && lead->one_sample && node->shape.columns == 1 && may_be_sparse(&task))
        status = clift_sparse_prepare(conv, err);
    *scratch_floats = conv->scratch_floats;
    return status;
}

static void conv_release(void *state)
{
    clift_cpu_conv *conv = state;
    for (int i = 0; i < CLIFT_WINOGRAD_POINTS; i++)
        clift_panels_release(&conv->dense[i]);
    clift_panels_release(&conv->sparse);
    free(conv->pixel_offsets);
    free(conv->row_bias);
    free(conv);
}

/* The fraction of cells that are not zero, in some evenly spaced rows. Successive rows sample
 * targets 0, 2, 4 and so on: the first of each pair that the sparse kernels take. */
static double density(const float *values, clift_shape shape, clift_span rows)
{
    int found = 0;
    if (clift_span_empty(rows))
        return 0;
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        const int row = rows.begin + (int)((rows.end - rows.begin) * (i + 0.5) / SAMPLED_ROWS);
        const int target = i % CLIFT_CEIL_DIV(shape.columns, 2) * 2;
        const float *cells = values + row * clift_row_cells(shape) + target * shape.channels;
        for (int c = 0; c < shape.channels; c++)
            found += cells[c] != 0;
    }
    return (double)found / (SAMPLED_ROWS * shape.channels);
}

static bool sparse_is_cheaper(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    /* Where the two break even, for one target and for a pair, which shares its weights' loads. */
    static const double against_direct[] = {0.4, 0.6}, against_winograd[] = {0.28, 0.42};
    const clift_conv_task *task = &conv->task;
    const double *limits = conv->dense[1].kernel ? against_winograd : against_direct;
    const double nonzero =
        task->has_mask
            ? density(work->mask, (clift_shape){task->out.rows, 1, 1, task->out.channels},
                      work->rows)
            : density(work->in[0], task->in,
                      clift_slide_reads(task->conv.rows, work->rows, task->in.rows));
    const int targets = task->out.columns, alone = targets % 2;
    return nonzero < (alone * limits[0] + (targets - alone) * limits[1]) / targets;
}

static void conv_run(const void *state, const clift_lead_work *work)
{
    clift_cpu_conv *conv = (clift_cpu_conv *)state;
    const bool sparse = conv->sparse.kernel && sparse_is_cheaper(conv, work);
    atomic_bool *ran = sparse ? &conv->ran_sparse : &conv->ran_dense;

    if (!*ran) /* a store would take the cache line from the other threads */
        *ran = true;
    (sparse ? clift_sparse_run : conv->run_dense)(conv, work);
}

static const char *conv_method(const void *state)
{
    const clift_cpu_conv *conv = state;
    return !conv->ran_sparse ? conv->dense_name : conv->ran_dense ? "mixed" : "sparse";
}

const clift_cpu_lead clift_cpu_conv_lead = {conv_prepare, conv_run, conv_release, conv_method};
