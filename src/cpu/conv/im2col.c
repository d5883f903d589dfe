/* A line is one output row of one sample. Tiles run on from sample to sample, so that small images
 * share the fetching of large weights. */
#include "cpu/conv/methods.h"

#include <string.h>

#include "cpu/blas.h"

static int depth_of(const clift_conv_task *task)
{
    return task->conv.rows.taps * task->conv.columns.taps * task->in.channels;
}

/* One row of a window. Taps side by side inside the input are one copy. */
static void gather_taps(const clift_conv_task *task, const float *row, int column, float *to)
{
    const clift_slide slide = task->conv.columns;
    const int channels = task->in.channels, first = clift_slide_source(slide, column, 0);
    if (row && slide.dilation == 1 && first >= 0 && first + slide.taps <= task->in.columns) {
        memcpy(to, row + first * channels, slide.taps * channels * sizeof *to);
        return;
    }
    for (int tap = 0; tap < slide.taps; tap++, to += channels) {
        const int source = first + tap * slide.dilation;
        if (row && source >= 0 && source < task->in.columns)
            memcpy(to, row + source * channels, channels * sizeof *to);
        else
            memset(to, 0, channels * sizeof *to);
    }
}

static void gather_line(const clift_conv_task *task, const float *x, int row, float *matrix)
{
    const int depth = depth_of(task), tap_floats = task->conv.columns.taps * task->in.channels;
    for (int tap = 0; tap < task->conv.rows.taps; tap++) {
        const int source = clift_slide_source(task->conv.rows, row, tap);
        const float *from =
            source >= 0 && source < task->in.rows ? x + source * clift_row_cells(task->in) : NULL;
        for (int column = 0; column < task->out.columns; column++)
            gather_taps(task, from, column, matrix + (size_t)column * depth + tap * tap_floats);
    }
}

/* The windows of `lines`, as a matrix. A 1x1 convolution's input is that already. */
static const float *gather(const clift_conv_task *task, const clift_lead_work *work,
                           clift_span lines, float *matrix)
{
    const int rows = work->rows.end - work->rows.begin;
    const size_t line_floats = (size_t)task->out.columns * depth_of(task);
    if (clift_keeps_axis(task->conv.rows) && clift_keeps_axis(task->conv.columns) &&
        (work->samples == 1 || rows == task->in.rows))
        return work->in[0] + (work->rows.begin + lines.begin) * line_floats;

    for (int line = lines.begin; line < lines.end; line++)
        gather_line(task, work->in[0] + (size_t)(line / rows) * clift_cells(task->in),
                    work->rows.begin + line % rows, matrix + (line - lines.begin) * line_floats);
    return matrix;
}

/* OpenBLAS adds in an order that depends on a window's place in the tile, so equal windows may
 * round differently. */
static void multiply_in_order(const clift_conv *conv, int depth, const float *x, int pixels,
                              float *restrict y)
{
    const int filters = conv->filters;
    for (int pixel = 0; pixel < pixels; pixel++, x += depth, y += filters) {
        for (int f = 0; f < filters; f++)
            y[f] = conv->bias ? conv->bias[f] : 0;
        for (int d = 0; d < depth; d++) {
            const float *weights = conv->weights + (size_t)d * filters;
            if (x[d] != 0)
                for (int f = 0; f < filters; f++)
                    y[f] += x[d] * weights[f];
        }
    }
}

static void multiply(const clift_cpu_conv *conv, clift_product p)
{
    const clift_conv_task *task = &conv->task;
    if (task->isa->lanes)
        clift_record_method(conv, clift_panels_multiply(task->isa, conv->dense, p));
    else if (task->keeps_ties)
        multiply_in_order(&task->conv, depth_of(task), p.x, p.pixels, p.y);
    else
        clift_blas_product(&task->conv, depth_of(task), p.x, p.pixels, p.y);
}

/* A thread's scratch holds a tile's outputs, its windows, and the product's own scratch. */
static size_t tile_floats(const clift_cpu_conv *conv, size_t each_pixel)
{
    return CLIFT_ROUND_UP(each_pixel * conv->tile_lines * conv->task.out.columns,
                          CLIFT_LINE_FLOATS);
}

static void run_im2col(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const int rows = work->rows.end - work->rows.begin, count = rows * work->samples;
    const int line_floats = clift_row_cells(task->out);
    const clift_span tiles = clift_slice_of(work->slice, CLIFT_CEIL_DIV(count, conv->tile_lines));
    float *y = work->scratch, *matrix = y + tile_floats(conv, task->conv.filters);

    for (int t = tiles.begin; t < tiles.end; t++) {
        const clift_span lines = {t * conv->tile_lines,
                                  CLIFT_MIN((t + 1) * conv->tile_lines, count)};
        const int pixels = (lines.end - lines.begin) * task->out.columns;
        const float *x = gather(task, work, lines, matrix);
        multiply(conv,
                 (clift_product){pixels, x, NULL, y, matrix + tile_floats(conv, depth_of(task)),
                                 conv->dense, work->prefetch, .may_be_sparse = true});

        for (int line = lines.begin; line < lines.end;) {
            const int sample = line / rows, end = CLIFT_MIN(lines.end, (sample + 1) * rows);
            const int first = work->rows.begin + line % rows;
            work->emit(work->context, sample, (clift_span){first, first + end - line},
                       y + (line - lines.begin) * line_floats);
            line = end;
        }
    }
}

clift_status clift_im2col_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    conv->run_dense = run_im2col;
    conv->dense_name = conv->integers ? "im2col16" : "im2col";
    /* OpenBLAS packs the weights on every call, so it gets larger tiles. */
    conv->tile_lines =
        clift_tile_lines(task, task->out.rows, task->out.columns) * (task->isa->lanes ? 1 : 4);
    conv->scratch_floats =
        tile_floats(conv, task->conv.filters) + tile_floats(conv, depth_of(task));
    if (!task->isa->lanes)
        return task->keeps_ties ? CLIFT_OK : clift_blas_start(err);
    const clift_status status = clift_pack_matrix(conv, depth_of(task), task->conv.weights,
                                                  task->conv.bias, conv->dense, err);
    conv->scratch_floats +=
        clift_product_scratch(conv->dense, conv->tile_lines * task->out.columns);
    return status;
}
