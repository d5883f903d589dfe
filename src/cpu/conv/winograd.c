/* A dilated convolution is an ordinary one on interleaved rows, so a group is a few output rows, a
 * dilation apart, from an input row for each point. Taps along the columns just deepen the
 * products.
 */
#include "cpu/conv/methods.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/memory.h"

enum {
    LEAST_WIDTH = 48,    /* below it, the transforms cost what the products save */
    EMITTED_CELLS = 4096 /* at a time, which stay in the L1 cache */
};

bool clift_winograd_suits(const clift_conv_task *task)
{
    const clift_slide rows = task->conv.rows, columns = task->conv.columns;
    return task->isa->lanes && !task->keeps_ties && (rows.taps == 3 || rows.taps == 5) &&
           rows.stride == 1 && task->out.rows >= 3 * rows.dilation && columns.stride == 1 &&
           columns.dilation == 1 && columns.margin.before >= 0 && columns.margin.after >= 0 &&
           task->in.channels >= LEAST_WIDTH && task->conv.filters >= LEAST_WIDTH;
}

static int group_rows(clift_slide slide, int points)
{
    return points + 1 - slide.taps;
}

static int count_groups(int rows, clift_slide slide, int points)
{
    const int block = group_rows(slide, points) * slide.dilation;
    return rows / block * slide.dilation + CLIFT_MIN(slide.dilation, rows % block);
}

/* More points need fewer products, unless the rows fill their larger groups badly. They also double
 * the rounding errors, so integers stop at groups of four. */
static int choose_points(const clift_cpu_conv *conv)
{
    const clift_slide slide = conv->task.conv.rows;
    const int rows = conv->task.out.rows;
    const bool saves = 8 * count_groups(rows, slide, 8) < 0.97 * 6 * count_groups(rows, slide, 6);
    return saves && (!conv->integers || group_rows(slide, 8) <= 4) ? 8 : 6;
}

/* A thread's scratch: the planes of inputs, those of products, and a space that serves
 * first the products and then some adjacent groups' rows. */
typedef struct {
    int input_line, output_line; /* floats for one group in a plane */
    ptrdiff_t input_plane, output_plane;
    int outputs; /* rows in a group */
    int emitted_groups;
} scratch_layout;

/* An extra cache line keeps the planes from sharing cache sets. */
static ptrdiff_t plane_floats(const clift_cpu_conv *conv, int line)
{
    return CLIFT_ROUND_UP((ptrdiff_t)conv->tile_lines * line, CLIFT_LINE_FLOATS) +
           CLIFT_LINE_FLOATS;
}

static scratch_layout layout_of(const clift_cpu_conv *conv)
{
    const clift_conv_task *task = &conv->task;
    const int input = (task->out.columns + task->conv.columns.taps - 1) * task->in.channels;
    const int output = clift_row_cells(task->out), rows = group_rows(task->conv.rows, conv->points);
    return (scratch_layout){input,
                            output,
                            plane_floats(conv, input),
                            plane_floats(conv, output),
                            rows,
                            CLIFT_MAX(1, EMITTED_CELLS / rows / output)};
}

typedef struct {
    int sample, row; /* of its first output */
    int adjacent;    /* groups that start at successive rows, from this one */
} group;

static group group_at(const clift_cpu_conv *conv, int number, int per_sample, clift_span rows)
{
    const clift_slide slide = conv->task.conv.rows;
    const int within = number % per_sample, strand = within % slide.dilation;
    return (group){number / per_sample,
                   rows.begin + (within - strand) * group_rows(slide, conv->points) + strand,
                   CLIFT_MIN(slide.dilation - strand, per_sample - within)};
}

/* Rows that no wanted output reads may hold anything, which the transform would mix in. */
static void transform_input(const clift_cpu_conv *conv, const clift_lead_work *work, group g,
                            const scratch_layout *l, float *line)
{
    const clift_conv_task *task = &conv->task;
    const clift_slide slide = task->conv.rows;
    const clift_span valid = clift_slide_reads(slide, work->rows, task->in.rows);
    const int width = clift_row_cells(task->in);
    const int before = task->conv.columns.margin.before * task->in.channels;
    const float *x = work->in[0] + (size_t)g.sample * clift_cells(task->in);
    const float *rows[CLIFT_MOST_POINTS];

    for (int r = 0; r < conv->points; r++) {
        const int source = clift_slide_source(slide, g.row, r);
        rows[r] = source >= valid.begin && source < valid.end ? x + source * width : NULL;
    }
    task->isa->to_winograd(conv->points, rows, line + before, l->input_plane, width);
    for (int p = 0; width < l->input_line && p < conv->points; p++, line += l->input_plane) {
        memset(line, 0, before * sizeof *line);
        memset(line + before + width, 0, (l->input_line - before - width) * sizeof *line);
    }
}

/* For `g.adjacent` groups, whose products start at `planes`. */
static void emit_outputs(const clift_cpu_conv *conv, const clift_lead_work *work, group g,
                         const scratch_layout *l, const float *planes, float *rows)
{
    const int cells = g.adjacent * l->output_line;
    conv->task.isa->from_winograd(conv->points,
                                  &(clift_winograd_outputs){planes, conv->row_bias, l->output_plane,
                                                            rows, cells, l->outputs, cells});
    clift_emit_strands(
        work, g.sample,
        (clift_strands){g.row, g.adjacent, l->outputs, conv->task.conv.rows.dilation},
        l->output_line, rows);
}

static void run_winograd(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const clift_conv_task *task = &conv->task;
    const int points = conv->points;
    const int per_sample = count_groups(work->rows.end - work->rows.begin, task->conv.rows, points);
    const int count = per_sample * work->samples;
    const clift_span tiles = clift_slice_of(work->slice, CLIFT_CEIL_DIV(count, conv->tile_lines));
    const scratch_layout l = layout_of(conv);
    float *inputs = work->scratch, *products = inputs + points * l.input_plane;
    float *rows = products + points * l.output_plane;

    for (int t = tiles.begin; t < tiles.end; t++) {
        const int first = t * conv->tile_lines, lines = CLIFT_MIN(conv->tile_lines, count - first);
        for (int i = 0; i < lines; i++)
            transform_input(conv, work, group_at(conv, first + i, per_sample, work->rows), &l,
                            inputs + i * l.input_line);
        for (int p = 0; p < points; p++)
            clift_panels_multiply(&conv->dense[p],
                                  (clift_product){lines * task->out.columns,
                                                  inputs + p * l.input_plane, conv->pixel_offsets,
                                                  products + p * l.output_plane, rows,
                                                  .next = &conv->dense[(p + 1) % points]});
        for (int i = 0; i < lines;) {
            group g = group_at(conv, first + i, per_sample, work->rows);
            g.adjacent = CLIFT_MIN(CLIFT_MIN(g.adjacent, l.emitted_groups), lines - i);
            emit_outputs(conv, work, g, &l, products + i * l.output_line, rows);
            i += g.adjacent;
        }
    }
}

/* A plane's weights are the taps as a polynomial at its point, over the product of that point's
 * distances to the others. At infinity they are the last tap. */
static void transform_weights(const clift_conv *conv, size_t tap_floats, int points, int point,
                              float *plane)
{
    const int taps = conv->rows.taps;
    const float *w = conv->weights;
    double k[CLIFT_MOST_POINTS] = {0};
    if (point < points - 1) {
        const double x = clift_winograd_point(points, point);
        double distances = 1, power = 1;
        for (int other = 0; other < points - 1; other++)
            distances *= other == point ? 1 : x - clift_winograd_point(points, other);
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

    for (int p = 0; !status && p < conv->points; p++) {
        transform_weights(&task->conv, tap_floats, conv->points, p, plane);
        status = clift_pack_matrix(conv, depth, plane, NULL, &conv->dense[p], err);
    }
    free(plane);
    return status;
}

clift_status clift_winograd_prepare(clift_cpu_conv *conv, clift_error *err)
{
    const clift_conv_task *task = &conv->task;
    const int columns = task->out.columns, filters = task->conv.filters;
    conv->run_dense = run_winograd;
    conv->dense_name = conv->integers ? "winograd16" : "winograd";
    conv->points = choose_points(conv);
    conv->dense_cost = 0.06 + (double)conv->points / task->conv.rows.taps /
                                  group_rows(task->conv.rows, conv->points);
    conv->tile_lines = clift_tile_lines(
        task, CLIFT_CEIL_DIV(task->out.rows, group_rows(task->conv.rows, conv->points)), columns);
    const scratch_layout l = layout_of(conv);
    const int emitted_line = l.emitted_groups * l.output_line;

    conv->pixel_offsets = calloc((size_t)conv->tile_lines * columns, sizeof *conv->pixel_offsets);
    conv->row_bias = clift_cpu_allocate(emitted_line * sizeof(float));
    if (!conv->pixel_offsets || !conv->row_bias)
        return clift_out_of_memory(err);
    for (int p = 0; p < conv->tile_lines * columns; p++)
        conv->pixel_offsets[p] = p / columns * l.input_line + p % columns * task->in.channels;
    for (int i = 0; task->conv.bias && i < emitted_line; i++)
        conv->row_bias[i] = task->conv.bias[i % filters];
    const clift_status status = pack_planes(conv, err);
    conv->scratch_floats =
        conv->points * (l.input_plane + l.output_plane) +
        CLIFT_MAX((size_t)l.outputs * emitted_line,
                  clift_product_scratch(conv->dense, conv->tile_lines * columns));
    return status;
}
