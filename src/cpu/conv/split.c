/* A long window with few filters, such as a profile head, is too narrow for the sparse kernel or
 * Winograd's method. So it is split into three parts, which become the taps of a wide convolution
 * with a filter for each place in a part. An output is then the sum along a diagonal of those. */
#include "cpu/conv/methods.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 3, MOST_FILTERS = 8, LEAST_WIDTH = 24, LEAST_CHANNELS = 48, BLOCK_ROWS = 512 };

/* Parts start a third of the window apart, and overlap if that leaves a remainder. */
static int part_taps(clift_slide slide)
{
    return slide.taps / PARTS + slide.taps % PARTS;
}

/* How many more rows the wide convolution has. */
static int overhang(clift_slide slide)
{
    return (part_taps(slide) - 1) * slide.dilation;
}

/* Each block chooses its own method, so equal windows in two blocks may not tie. */
bool clift_split_suits(const clift_conv_task *task)
{
    const clift_slide slide = task->conv.rows;
    return task->is_sequence && !task->keeps_ties && clift_direct_suits(task) &&
           slide.stride == 1 && task->conv.filters <= MOST_FILTERS &&
           task->in.channels >= LEAST_CHANNELS &&
           slide.taps / PARTS * task->conv.filters >= LEAST_WIDTH &&
           8 * overhang(slide) <= CLIFT_MIN(task->out.rows, BLOCK_ROWS);
}

static void keep_rows(void *context, int sample, clift_span rows, const float *values)
{
    const clift_view *block = context;
    (void)sample;
    memcpy(clift_row_data(*block, rows.begin), values,
           (rows.end - rows.begin) * clift_row_cells(block->shape) * sizeof *values);
}

static void sum_diagonals(const clift_conv_task *task, const float *wide, int pixels,
                          float *restrict y)
{
    const int taps = part_taps(task->conv.rows), filters = task->conv.filters;
    const int step = (task->conv.rows.dilation * task->out.columns * taps + 1) * filters;
    for (int pixel = 0; pixel < pixels; pixel++, wide += taps * filters)
        for (int f = 0; f < filters; f++) {
            float sum = task->conv.bias ? task->conv.bias[f] : 0;
            for (int tap = 0; tap < taps; tap++)
                sum += wide[tap * step + f];
            *y++ = sum;
        }
}

/* A thread's scratch is the wide convolution's own, a block of its results, and a block of sums. */
static size_t block_floats(const clift_cpu_conv *conv)
{
    const size_t rows = BLOCK_ROWS + overhang(conv->task.conv.rows);
    return rows * clift_row_cells(conv->wide->task.out);
}

static void run_split(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const int rows = work->rows.end - work->rows.begin, count = CLIFT_CEIL_DIV(rows, BLOCK_ROWS);
    const clift_span blocks = clift_slice_of(work->slice, count);
    float *wide = work->scratch + CLIFT_ROUND_UP(conv->wide->scratch_floats, CLIFT_LINE_FLOATS);
    float *y = wide + block_floats(conv);

    for (int sample = 0; sample < work->samples; sample++)
        for (int b = blocks.begin; b < blocks.end; b++) {
            const clift_span part = clift_slice_of((clift_slice){b, count}, rows);
            const clift_span own = {work->rows.begin + part.begin, work->rows.begin + part.end};
            clift_view block = {wide, conv->wide->task.out, own.begin};
            clift_cpu_conv_run(
                conv->wide,
                &(clift_lead_work){.in = {work->in[0] + (size_t)sample * clift_cells(task->in)},
                                   .samples = 1,
                                   .rows = {own.begin, own.end + overhang(task->conv.rows)},
                                   .slice = {0, 1},
                                   .scratch = work->scratch,
                                   .emit = keep_rows,
                                   .context = &block});
            sum_diagonals(task, wide, (own.end - own.begin) * task->out.columns, y);
            work->emit(work->context, sample, own, y);
        }
}

clift_status clift_split_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    const clift_slide slide = task->conv.rows;
    const int apart = slide.taps / PARTS, filters = task->conv.filters;
    const size_t channels = task->in.channels, width = (size_t)part_taps(slide) * filters;
    float *weights = calloc(PARTS * channels * width, sizeof *weights);

    if (!weights)
        return clift_out_of_memory(err);
    for (int tap = 0; tap < slide.taps; tap++) {
        const int part = CLIFT_MIN(tap / apart, PARTS - 1);
        for (size_t c = 0; c < channels; c++)
            memcpy(weights + (part * channels + c) * width + (tap - part * apart) * filters,
                   task->conv.weights + (tap * channels + c) * filters, filters * sizeof *weights);
    }
    clift_conv_task wide = *task;
    wide.conv = (clift_conv){{PARTS, 1, apart * slide.dilation, slide.margin},
                             task->conv.columns,
                             (int)width,
                             .weights = weights};
    wide.out.rows += overhang(slide);
    wide.out.channels = (int)width;
    const clift_status status = clift_cpu_conv_open(&wide, &conv->wide, err);
    free(weights); /* it has its own packed copy */
    if (status)
        return status;
    conv->run_dense = run_split;
    conv->scratch_floats = CLIFT_ROUND_UP(conv->wide->scratch_floats, CLIFT_LINE_FLOATS) +
                           block_floats(conv) + (size_t)BLOCK_ROWS * clift_row_cells(task->out);
    return CLIFT_OK;
}
