/* The sparse kernel slides along one phase. A tile is several adjacent phases, so that it still
 * reads and writes runs of adjacent rows. Other windows than three taps are summed from groups of
 * three, padded with zero weights, so an infinite input may spoil two more rows than it should. */
#include "cpu/conv/methods.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAPS = CLIFT_SPARSE_TAPS,
    LEAST_WIDTH = 24,
    PHASE_ROWS = 32,       /* of a phase in one tile; fewer waste more on the two extra inputs */
    TILE_CELLS = 32 << 10, /* outputs that share a block of weights in the L1 cache */
    SAMPLED_ROWS = 16
};

bool clift_sparse_suits(const clift_conv_task *task)
{
    return task->one_sample && task->is_sequence && clift_direct_suits(task) &&
           task->conv.rows.stride == 1 && task->in.channels >= LEAST_WIDTH &&
           task->conv.filters >= LEAST_WIDTH;
}

static int tile_rows(const clift_conv_task *task)
{
    return CLIFT_MAX(PHASE_ROWS, TILE_CELLS / clift_row_cells(task->out));
}

/* The most rows of a tile, with the two that the kernel reads beyond the end of each phase. */
static size_t extended_rows(const clift_conv_task *task)
{
    const int most = tile_rows(task), rows = task->out.rows;
    const int phases = CLIFT_MIN(CLIFT_MIN(task->conv.rows.dilation, rows), most);
    return CLIFT_MIN(most, rows + phases) + (TAPS - 1) * phases;
}

/* A thread's scratch holds a tile's outputs, room to read a whole last panel, then the masks. */
static size_t output_floats(const clift_cpu_conv *conv)
{
    const size_t floats = extended_rows(&conv->task) * clift_row_cells(conv->task.out);
    return CLIFT_ROUND_UP(floats + conv->sparse.panel_filters, CLIFT_LINE_FLOATS);
}

/* A tile's part in one group of taps, for one or two targets. */
typedef struct {
    clift_phases outputs;
    int group, first_input;
    clift_span targets;
    uint64_t *masks;
} tile_part;

/* Rows that no wanted output reads may hold anything, so they count as zeros. */
static void mask_inputs(const clift_conv_task *task, const clift_lead_work *work, tile_part part)
{
    const clift_span valid = clift_slide_reads(task->conv.rows, work->rows, task->in.rows);
    const int words = clift_mask_words(task->in.channels), row_cells = clift_row_cells(task->in);
    const float *x = work->in[0] + part.targets.begin * task->in.channels;
    const clift_phases inputs = {part.first_input, part.outputs.count,
                                 part.outputs.length + TAPS - 1, part.outputs.dilation};

    memset(part.masks, 0, (size_t)inputs.count * inputs.length * words * sizeof *part.masks);
    for (int i = 0; i < clift_phase_runs(inputs); i++) {
        const clift_span run = clift_phase_run(inputs, i), rows = clift_span_overlap(run, valid);
        if (!clift_span_empty(rows))
            task->isa->find_nonzero(
                x + rows.begin * row_cells, row_cells,
                (clift_shape){rows.end - rows.begin, 1, part.targets.end - part.targets.begin,
                              task->in.channels},
                part.masks + (i * inputs.count + rows.begin - run.begin) * words);
    }
}

/* One block of weights, from `filter` and `channel`, on every phase. */
static void run_block(const clift_cpu_conv *conv, const clift_lead_work *work, tile_part part,
                      int filter, int channel)
{
    const clift_conv_task *task = &conv->task;
    const clift_panels *panels = &conv->sparse;
    const clift_phases phases = part.outputs;
    const int width = panels->panel_filters, words = clift_mask_words(task->in.channels);
    const ptrdiff_t x_row = clift_row_cells(task->in), y_row = clift_row_cells(task->out);
    clift_sparse_run run = {.targets = part.targets.end - part.targets.begin,
                            .filters = CLIFT_MIN(width, panels->filters - filter),
                            .panel_filters = width,
                            .x = work->in[0] + part.targets.begin * task->in.channels + channel,
                            .first_input = part.first_input * x_row,
                            .x_step = phases.dilation * x_row,
                            .x_target_step = task->in.channels,
                            .masks = part.masks + channel / CLIFT_MASK_BITS,
                            .mask_step = phases.count * words,
                            .weights = panels->weights + filter / width * panels->panel_step +
                                       part.group * panels->tap_step + channel * TAPS * width,
                            .bias = part.group == 0 && channel == 0 ? panels->bias + filter : NULL,
                            .y = work->scratch + part.targets.begin * panels->filters + filter,
                            .y_step = phases.count * y_row,
                            .y_target_step = panels->filters};

    for (int s = 0; s < phases.count;
         s++, run.first_input += x_row, run.masks += words, run.y += y_row) {
        const int last_row = phases.first_row + s + (phases.length - 1) * phases.dilation;
        run.outputs = phases.length - (last_row >= work->rows.end);
        task->isa->sparse(&run);
    }
}

static void run_tile(const clift_cpu_conv *conv, const clift_lead_work *work, clift_phases tile)
{
    const clift_conv_task *task = &conv->task;
    const int targets = task->out.columns;
    tile_part part = {tile, .masks = (uint64_t *)(work->scratch + output_floats(conv))};

    for (int target = 0; target < targets; target += 2)
        for (part.group = 0; part.group < conv->sparse.taps; part.group++) {
            part.targets = (clift_span){target, CLIFT_MIN(target + 2, targets)};
            part.first_input =
                clift_slide_source(task->conv.rows, tile.first_row, part.group * TAPS);
            mask_inputs(task, work, part);
            for (int f = 0; f < task->conv.filters; f += conv->sparse.panel_filters)
                for (int c = 0; c < task->in.channels; c += CLIFT_MASK_BITS)
                    run_block(conv, work, part, f, c);
        }
    clift_emit_phases(work, 0, tile, clift_row_cells(task->out), work->scratch);
}

void clift_sparse_convolve(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const int dilation = conv->task.conv.rows.dilation, rows = work->rows.end - work->rows.begin;
    const int whole_length = CLIFT_CEIL_DIV(rows, dilation), phases = CLIFT_MIN(dilation, rows);
    const int most_rows = tile_rows(&conv->task);
    const int down = CLIFT_CEIL_DIV(whole_length, CLIFT_MAX(PHASE_ROWS, most_rows / phases));
    const int length = CLIFT_CEIL_DIV(whole_length, down);
    const int across = CLIFT_CEIL_DIV(phases, most_rows / length);
    const clift_span tiles = clift_slice_of(work->slice, down * across);

    for (int t = tiles.begin; t < tiles.end; t++) {
        const clift_span own = clift_slice_of((clift_slice){t % across, across}, phases);
        const int row = work->rows.begin + t / across * length * dilation + own.begin;
        if (row < work->rows.end)
            run_tile(
                conv, work,
                (clift_phases){row, own.end - own.begin,
                               CLIFT_MIN(length, CLIFT_CEIL_DIV(work->rows.end - row, dilation)),
                               dilation});
    }
}

/* The fraction of cells that are not zero, in some evenly spaced rows. Successive rows sample
 * targets 0, 2, 4 and so on: the first of each pair that the kernel takes. */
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

/* The costs were fitted on both SIMD instruction sets, from 32 to 512 channels. */
bool clift_sparse_is_cheaper(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const int taps = task->conv.rows.taps, targets = task->out.columns, alone = targets % 2;
    const double nonzero = density(work->in[0], task->in,
                                   clift_slide_reads(task->conv.rows, work->rows, task->in.rows));
    /* A pair of targets shares its weights' loads. */
    const double cost = alone * (0.1 + 1.2 * nonzero) + (targets - alone) * (0.06 + 0.95 * nonzero);
    return cost * conv->sparse.taps * TAPS < conv->dense_cost * taps * targets;
}

/* A panel's "tap" is a group, in which each channel's three rows of weights follow each other. */
clift_status clift_sparse_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    const clift_cpu_isa *isa = task->isa;
    const int taps = task->conv.rows.taps, groups = CLIFT_CEIL_DIV(taps, TAPS);
    const size_t channels = task->in.channels, filters = task->conv.filters;
    float *weights = calloc(groups * TAPS * channels * filters, sizeof *weights);

    if (!weights)
        return clift_out_of_memory(err);
    for (int tap = 0; tap < taps; tap++)
        for (size_t c = 0; c < channels; c++)
            memcpy(weights + ((tap / TAPS * channels + c) * TAPS + tap % TAPS) * filters,
                   task->conv.weights + (tap * channels + c) * filters, filters * sizeof *weights);
    conv->sparse =
        (clift_panels){.taps = groups,
                       .channels = TAPS * task->in.channels,
                       .filters = task->conv.filters,
                       .panel_filters = clift_panel_filters(
                           task->conv.filters, isa->lanes, isa->sparse_panel[task->in.columns > 1]),
                       .depth = 1};
    const clift_status status = clift_panels_pack(&conv->sparse, weights, task->conv.bias, err);
    free(weights);

    conv->scratch_floats =
        CLIFT_MAX(conv->scratch_floats,
                  output_floats(conv) + clift_mask_floats(extended_rows(task), task->in.channels));
    return status;
}
