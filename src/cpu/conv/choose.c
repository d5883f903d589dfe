#include "cpu/conv/methods.h"

#include <stdlib.h>

#include "graph/plan.h"

enum { TILE_PIXELS = CLIFT_MOST_TILE_LINES / 2, FEW_FILTERS = 16, CACHED_WEIGHTS = 64 << 10 };

int clift_tile_lines(const clift_conv_task *task, int lines, int line_pixels)
{
    const clift_conv *conv = &task->conv;
    const double weights =
        (double)conv->rows.taps * conv->columns.taps * task->in.channels * conv->filters;
    const int pixels =
        weights > CACHED_WEIGHTS || conv->filters < FEW_FILTERS ? TILE_PIXELS : TILE_PIXELS / 2;
    const int usual = CLIFT_CEIL_DIV(pixels, line_pixels);
    if (weights <= CLIFT_LARGE_WEIGHTS || !task->isa->lanes || lines <= usual)
        return usual;
    /* There are then few tiles, so they are made equal, and as many for every thread. */
    const int tiles = CLIFT_ROUND_UP(CLIFT_CEIL_DIV(lines, 2 * usual), task->threads);
    return CLIFT_MAX(CLIFT_CEIL_DIV(lines, tiles), CLIFT_CEIL_DIV(usual, 2));
}

clift_status clift_pack_matrix(const clift_cpu_conv *conv, int channels, const float *weights,
                               const float *bias, clift_panels *panels, clift_error *err)
{
    *panels = (clift_panels){.taps = 1, .channels = channels, .filters = conv->task.conv.filters};
    if (conv->integers)
        return clift_panels_pack_integers(panels, conv->task.isa, weights, bias, err);
    clift_panels_choose_dense(panels, conv->task.isa);
    return clift_panels_pack(panels, weights, bias, err);
}

/* With narrower matrices, rounding the inputs costs what the products save. Winograd's method needs
 * wider ones, since it also gives up its largest groups. */
static bool integers_pay(const clift_conv_task *task, bool is_winograd)
{
    const int least = is_winograd ? 96 : 64, taps = is_winograd ? 1 : task->conv.rows.taps;
    const long long depth = (long long)taps * task->conv.columns.taps * task->in.channels;
    return task->is_fast && task->isa->lanes && task->isa->has_fast_integers() &&
           task->conv.filters >= least && depth >= least && depth <= CLIFT_MOST_INTEGER_CHANNELS &&
           task->in.channels >= least / 2;
}

static clift_status prepare_dense(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    if (clift_split_suits(task))
        return clift_split_prepare(conv, err);
    const bool is_winograd = clift_winograd_suits(task);
    conv->integers = integers_pay(task, is_winograd);
    if (is_winograd)
        return clift_winograd_prepare(conv, err);
    return clift_direct_suits(task) && !conv->integers ? clift_direct_prepare(conv, err)
                                                       : clift_im2col_prepare(conv, err);
}

clift_status clift_cpu_conv_open(const clift_conv_task *task, clift_cpu_conv **out,
                                 clift_error *err)
{
    clift_cpu_conv *conv = *out = calloc(1, sizeof *conv);
    if (!conv)
        return clift_out_of_memory(err);
    conv->task = *task;
    conv->dense_cost = 1;
    const clift_status status = prepare_dense(conv, err);
    conv->dense_cost *= conv->integers ? 0.65 : 1;
    return !status && clift_sparse_suits(task) ? clift_sparse_prepare(conv, err) : status;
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
        .is_sequence = node->shape.columns == 1,
        .one_sample = lead->one_sample,
        .keeps_ties = lead->keeps_ties,
        .is_fast = lead->is_fast,
        .threads = lead->threads};
    clift_cpu_conv *conv;
    const clift_status status = clift_cpu_conv_open(&task, &conv, err);
    *state = conv;
    *scratch_floats = status ? 0 : conv->scratch_floats;
    return status;
}

static void conv_release(void *state)
{
    clift_cpu_conv *conv = state;
    if (conv->wide)
        conv_release(conv->wide);
    for (int i = 0; i < CLIFT_MOST_POINTS; i++)
        clift_panels_release(&conv->dense[i]);
    clift_panels_release(&conv->sparse);
    free(conv->pixel_offsets);
    free(conv->row_bias);
    free(conv);
}

void clift_record_method(const clift_cpu_conv *conv, bool sparse)
{
    atomic_bool *ran = (atomic_bool *)(sparse ? &conv->ran_sparse : &conv->ran_dense);
    if (!*ran) /* a store would take the cache line from the other threads */
        *ran = true;
}

void clift_cpu_conv_run(const void *state, const clift_lead_work *work)
{
    const clift_cpu_conv *conv = state;
    const bool sparse = conv->sparse.weights && clift_sparse_is_cheaper(conv, work);
    if (conv->sparse.weights)
        clift_record_method(conv, sparse);
    (sparse ? clift_sparse_convolve : conv->run_dense)(conv, work);
}

static const char *conv_method(const void *state)
{
    const clift_cpu_conv *conv = state;
    if (conv->wide)
        conv = conv->wide;
    return !conv->ran_sparse ? conv->dense_name : conv->ran_dense ? "mixed" : "sparse";
}

const clift_cpu_lead clift_cpu_conv_lead = {conv_prepare, clift_cpu_conv_run, conv_release,
                                            conv_method};
