/* A dilated convolution is an ordinary one on interleaved rows, so a group is two or four output
 * rows, a dilation apart, from six input rows. Taps along the columns just deepen the six products.
 */
#include "cpu/conv/methods.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/memory.h"

enum {
    POINTS = CLIFT_WINOGRAD_POINTS,
    LEAST_WIDTH = 48, /* below it, the transforms cost what the products save */
    LINE_FLOATS = 16
};

static int group_rows(clift_slide slide)
{
    return POINTS + 1 - slide.taps;
}

bool clift_winograd_suits(const clift_conv_task *task)
{
    const clift_slide rows = task->conv.rows, columns = task->conv.columns;
    return task->isa->lanes && !task->keeps_ties && (rows.taps == 3 || rows.taps == 5) &&
           rows.stride == 1 && task->out.rows >= 3 * rows.dilation && columns.stride == 1 &&
           columns.dilation == 1 && columns.margin.before >= 0 && columns.margin.after >= 0 &&
           task->in.channels >= LEAST_WIDTH && task->conv.filters >= LEAST_WIDTH;
}

/* A thread's scratch: six planes of inputs, six of products, then a group's rows. */
typedef struct {
    int input_line, output_line; /* floats for one group in a plane */
    ptrdiff_t input_plane, output_plane;
} scratch_layout;

static scratch_layout layout_of(const clift_cpu_conv *conv)
{
    const clift_conv_task *task = &conv->task;
    const int input = (task->out.columns + task->conv.columns.taps - 1) * task->in.channels;
    const int output = clift_row_cells(task->out);
    /* An extra cache line keeps the planes from sharing cache sets. */
    return (scratch_layout){
        input, output,
        CLIFT_ROUND_UP((ptrdiff_t)conv->tile_lines * input, LINE_FLOATS) + LINE_FLOATS,
        CLIFT_ROUND_UP((ptrdiff_t)conv->tile_lines * output, LINE_FLOATS) + LINE_FLOATS};
}

typedef struct {
    int sample, row; /* of its first output */
} group;

static int count_groups(clift_span rows, clift_slide slide)
{
    const int dilation = slide.dilation;
    const int count = rows.end - rows.begin, block = group_rows(slide) * dilation;
    return count / block * dilation + CLIFT_MIN(dilation, count % block);
}

static group group_at(int number, int per_sample, clift_span rows, clift_slide slide)
{
    const int within = number % per_sample, dilation = slide.dilation;
    return (group){number / per_sample, rows.begin +
                                            within / dilation * group_rows(slide) * dilation +
                                            within % dilation};
}

/* Rows that no wanted output reads may hold anything, which the transform would mix in. */
static void transform_input(const clift_conv_task *task, const clift_lead_work *work, group g,
                            const scratch_layout *l, float *line)
{
    const clift_slide slide = task->conv.rows;
    const clift_span valid = clift_slide_reads(slide, work->rows, task->in.rows);
    const int width = clift_row_cells(task->in);
    const int before = task->conv.columns.margin.before * task->in.channels;
    const float *x = work->in[0] + (size_t)g.sample * clift_cells(task->in), *rows[POINTS];

    for (int r = 0; r < POINTS; r++) {
        const int source = clift_slide_source(slide, g.row, r);
        rows[r] = source >= valid.begin && source < valid.end ? x + source * width : NULL;
    }
    task->isa->to_winograd(rows, line + before, l->input_plane, width);
    for (int p = 0; width < l->input_line && p < POINTS; p++, line += l->input_plane) {
        memset(line, 0, before * sizeof *line);
        memset(line + before + width, 0, (l->input_line - before - width) * sizeof *line);
    }
}

static void run_winograd(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const clift_slide slide = task->conv.rows;
    const int outputs = group_rows(slide);
    const int per_sample = count_groups(work->rows, slide), count = per_sample * work->samples;
    const clift_span tiles = clift_slice_of(work->slice, CLIFT_CEIL_DIV(count, conv->tile_lines));
    const scratch_layout l = layout_of(conv);
    float *inputs = work->scratch, *products = inputs + POINTS * l.input_plane;
    float *rows = products + POINTS * l.output_plane;

    for (int t = tiles.begin; t < tiles.end; t++) {
        const int first = t * conv->tile_lines, lines = CLIFT_MIN(conv->tile_lines, count - first);
        for (int i = 0; i < lines; i++)
            transform_input(task, work, group_at(first + i, per_sample, work->rows, slide), &l,
                            inputs + i * l.input_line);
        for (int p = 0; p < POINTS; p++)
            clift_panels_multiply(&conv->dense[p], inputs + p * l.input_plane, conv->pixel_offsets,
                                  lines * task->out.columns, products + p * l.output_plane,
                                  &conv->dense[(p + 1) % POINTS], NULL);
        for (int i = 0; i < lines; i++) {
            const group g = group_at(first + i, per_sample, work->rows, slide);
            task->isa->from_winograd(products + i * l.output_line, l.output_plane, conv->row_bias,
                                     rows, outputs, l.output_line);
            for (int k = 0, row = g.row; k < outputs && row < work->rows.end;
                 k++, row += slide.dilation)
                work->emit(work->context, g.sample, (clift_span){row, row + 1},
                           rows + k * l.output_line);
        }
    }
}

/* A plane's weights are the taps as a polynomial at its point, over the product of that point's
 * distances to the others. At infinity they are the last tap. */
static void transform_weights(const clift_conv *conv, size_t tap_floats, int point, float *plane)
{
    static const double points[POINTS - 1] = {0, CLIFT_WINOGRAD_A, -CLIFT_WINOGRAD_A,
                                              CLIFT_WINOGRAD_B, -CLIFT_WINOGRAD_B};
    const int taps = conv->rows.taps;
    const float *w = conv->weights;
    double k[POINTS] = {0};
    if (point < POINTS - 1) {
        const double x = points[point];
        double distances = 1, power = 1;
        for (int other = 0; other < POINTS - 1; other++)
            distances *= other == point ? 1 : x - points[other];
        for (int tap = 0; tap < taps; tap++, power *= x)
            k[tap] = power / distances;
    } else {
        k[taps - 1] = 1;
    }
    for (size_t i = 0; i < tap_floats; i++) {
        double sum = k[0] * w[i] + k[1] * w[tap_floats + i] + k[2] * w[2 * tap_floats + i];
        if (taps == 5)
            sum += k[3] * w[3 * tap_floats + i] + k[4] * w[4 * tap_floats + i];
        plane[i] = (float)sum;
    }
}

static clift_status pack_planes(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    const int depth = task->conv.columns.taps * task->in.channels;
    const size_t tap_floats = (size_t)depth * task->conv.filters;
    float *plane = malloc(tap_floats * sizeof *plane);
    clift_status status = plane ? CLIFT_OK : clift_out_of_memory(err);

    for (int p = 0; !status && p < POINTS; p++) {
        transform_weights(&task->conv, tap_floats, p, plane);
        conv->dense[p] =
            (clift_panels){.taps = 1, .channels = depth, .filters = task->conv.filters};
        clift_panels_choose_dense(&conv->dense[p], task->isa);
        status = clift_panels_pack(&conv->dense[p], plane, NULL, err);
    }
    free(plane);
    return status;
}

clift_status clift_winograd_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    const int columns = task->out.columns, filters = task->conv.filters;
    conv->run_dense = run_winograd;
    conv->dense_name = "winograd";
    conv->tile_lines = clift_tile_lines(
        task, CLIFT_CEIL_DIV(task->out.rows, group_rows(task->conv.rows)), columns);
    const scratch_layout l = layout_of(conv);
    conv->scratch_floats =
        POINTS * (l.input_plane + l.output_plane) + group_rows(task->conv.rows) * l.output_line;

    conv->pixel_offsets = calloc((size_t)conv->tile_lines * columns, sizeof *conv->pixel_offsets);
    conv->row_bias = clift_cpu_allocate(l.output_line * sizeof(float));
    if (!conv->pixel_offsets || !conv->row_bias)
        return clift_out_of_memory(err);
    for (int p = 0; p < conv->tile_lines * columns; p++)
        conv->pixel_offsets[p] = p / columns * l.input_line + p % columns * task->in.channels;
    for (int i = 0; task->conv.bias && i < l.output_line; i++)
        conv->row_bias[i] = task->conv.bias[i % filters];
    return pack_planes(conv, err);
}
