#include "cpu/conv/methods.h"

/* Windows must stay evenly spaced from the end of one output row into the next. */
bool clift_direct_suits(const clift_conv_task *task)
{
    const clift_conv *conv = &task->conv;
    return task->isa->lanes && conv->rows.taps > 1 && conv->columns.taps == 1 &&
           conv->columns.stride == 1 && conv->columns.margin.before == 0 &&
           task->in.columns == task->out.columns &&
           (conv->rows.stride == 1 || task->in.columns == 1);
}

/* Consecutive output rows that have the same taps inside the input. */
typedef struct {
    clift_span rows, taps;
} row_stretch;

/* How many steps from `position` it takes to reach `limit`. */
static int steps_to(int limit, int position, int step)
{
    return position >= limit ? 0 : CLIFT_CEIL_DIV(limit - position, step);
}

/* The stretch that starts `rows`. It ends when a tap enters or leaves the input. */
static row_stretch next_stretch(clift_slide slide, int size, clift_span rows)
{
    const clift_span under = {clift_slide_source(slide, rows.begin, 0),
                              clift_slide_source(slide, rows.end - 1, slide.taps - 1)};
    if (under.begin >= 0 && under.end < size)
        return (row_stretch){rows, {0, slide.taps}};

    const clift_span taps = {CLIFT_MIN(slide.taps, steps_to(0, under.begin, slide.dilation)),
                             CLIFT_MIN(slide.taps, steps_to(size, under.begin, slide.dilation))};
    int count = rows.end - rows.begin;
    if (taps.begin > 0) {
        const int entering = under.begin + (taps.begin - 1) * slide.dilation;
        count = CLIFT_MIN(count, steps_to(0, entering, slide.stride));
    }
    if (taps.end > taps.begin) {
        const int leaving = under.begin + (taps.end - 1) * slide.dilation;
        count = CLIFT_MIN(count, steps_to(size, leaving, slide.stride));
    }
    return (row_stretch){{rows.begin, rows.begin + count}, taps};
}

static void run_stretch(const clift_cpu_conv *conv, const float *x, row_stretch part, float *y)
{
    const clift_conv_task *task = &conv->task;
    const clift_panels *panels = &conv->dense[0];
    const clift_slide slide = task->conv.rows;
    const int row_cells = clift_row_cells(task->in), filters = panels->filters;
    const bool meets_input = !clift_span_empty(part.taps);
    clift_panel_run run = {
        .pixels = (part.rows.end - part.rows.begin) * task->in.columns,
        .taps = part.taps.end - part.taps.begin,
        .channels = panels->channels,
        .panel_filters = panels->panel_filters,
        .x = x + (meets_input
                      ? clift_slide_source(slide, part.rows.begin, part.taps.begin) * row_cells
                      : 0),
        .pixel_step = meets_input ? (ptrdiff_t)slide.stride * panels->channels : 0,
        .tap_step = (ptrdiff_t)slide.dilation * row_cells,
        .weights = panels->weights + (meets_input ? part.taps.begin * panels->tap_step : 0),
        .weight_tap_step = panels->tap_step,
        .y_step = filters,
    };
    /* Adjacent taps make one loop, which matters if each has only a few channels. */
    if (run.tap_step == run.channels && panels->depth == 1) {
        run.channels *= run.taps;
        run.taps = 1;
    }
    for (int first = 0; first < filters;
         first += panels->panel_filters, run.weights += panels->panel_step) {
        run.filters = CLIFT_MIN(panels->panel_filters, filters - first);
        run.bias = panels->bias + first;
        run.y = y + first;
        panels->kernel(&run);
    }
}

static void run_direct(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const int tile_rows = conv->tile_lines;
    const clift_span tiles =
        clift_slice_of(work->slice, CLIFT_CEIL_DIV(work->rows.end - work->rows.begin, tile_rows));

    for (int sample = 0; sample < work->samples; sample++)
        for (int t = tiles.begin; t < tiles.end; t++) {
            const int begin = work->rows.begin + t * tile_rows;
            const clift_span tile = {begin, CLIFT_MIN(begin + tile_rows, work->rows.end)};
            for (clift_span left = tile; !clift_span_empty(left);) {
                const row_stretch part = next_stretch(task->conv.rows, task->in.rows, left);
                run_stretch(conv, work->in[0] + (size_t)sample * clift_cells(task->in), part,
                            work->scratch + (left.begin - begin) * clift_row_cells(task->out));
                left.begin = part.rows.end;
            }
            work->emit(work->context, sample, tile, work->scratch);
        }
}

clift_status clift_direct_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    conv->run_dense = run_direct;
    conv->dense_name = "direct";
    conv->tile_lines = clift_tile_lines(task, task->out.rows, task->out.columns);
    conv->scratch_floats = (size_t)conv->tile_lines * clift_row_cells(task->out);
    conv->dense[0] = (clift_panels){
        .taps = task->conv.rows.taps, .channels = task->in.channels, .filters = task->conv.filters};
    clift_panels_choose_dense(&conv->dense[0], task->isa);
    return clift_panels_pack(&conv->dense[0], task->conv.weights, task->conv.bias, err);
}
