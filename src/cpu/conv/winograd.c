/* A group is a few output rows of a phase, from an input row for each of Winograd's points. Short
 * groups at the end of the rows need only the first planes. Taps along the columns just deepen the
 * products. */
#include "cpu/conv/methods.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/memory.h"

enum {
    LEAST_CHANNELS = 48, /* with fewer, the transforms cost what the products save */
    LEAST_FILTERS = 24,
    EMITTED_CELLS = 4096 /* at a time, which stay in the L1 cache */
};

bool clift_winograd_suits(const clift_conv_task *task)
{
    const clift_slide rows = task->conv.rows, columns = task->conv.columns;
    return task->isa->lanes && !task->keeps_ties && (rows.taps == 3 || rows.taps == 5) &&
           rows.stride == 1 && task->out.rows >= 3 * rows.dilation && columns.stride == 1 &&
           columns.dilation == 1 && columns.margin.before >= 0 && columns.margin.after >= 0 &&
           task->in.channels >= LEAST_CHANNELS && task->conv.filters >= LEAST_FILTERS;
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

typedef struct {
    int sample, row; /* of its first output */
    int points;
} group;

/* Samples take turns, so that the points never increase from one group to the next. */
static group group_at(clift_slide slide, int points, clift_span rows, int samples, int number)
{
    const int within = number / samples, phase = within % slide.dilation;
    const int row = rows.begin + (within - phase) * group_rows(slide, points) + phase;
    const int inputs = CLIFT_CEIL_DIV(rows.end - row, slide.dilation) + slide.taps - 1;
    return (group){number % samples, row, CLIFT_MIN(points, CLIFT_ROUND_UP(inputs, 2))};
}

static double count_products(const clift_conv_task *task, int points)
{
    const clift_slide slide = task->conv.rows;
    double products = 0;
    for (int g = 0, count = count_groups(task->out.rows, slide, points); g < count; g++)
        products += group_at(slide, points, (clift_span){0, task->out.rows}, 1, g).points;
    return products;
}

/* Eight points need more weights than six, so they must save products. They also double the
 * rounding errors, so integers stop at groups of four. */
static int choose_points(const clift_cpu_conv *conv)
{
    const bool saves = count_products(&conv->task, 8) < 0.97 * count_products(&conv->task, 6);
    return saves && (!conv->integers || group_rows(conv->task.conv.rows, 8) <= 4) ? 8 : 6;
}

/* A thread's scratch: the planes of inputs, those of products, and a space that serves
 * first the products and then some adjacent groups' rows. */
typedef struct {
    int input_line, output_line; /* floats for one group in a plane */
    ptrdiff_t input_plane, output_plane;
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
    return (scratch_layout){input, output, plane_floats(conv, input), plane_floats(conv, output),
                            CLIFT_MAX(1, EMITTED_CELLS / rows / output)};
}

/* Rows that no wanted output reads may hold anything, which the transform would mix in. */
static void transform_input(const clift_conv_task *task, const clift_lead_work *work, group g,
                            const scratch_layout *l, float *line)
{
    const clift_slide slide = task->conv.rows;
    const clift_span valid = clift_slide_reads(slide, work->rows, task->in.rows);
    const int width = clift_row_cells(task->in);
    const int before = task->conv.columns.margin.before * task->in.channels;
    const float *x = work->in[0] + (size_t)g.sample * clift_cells(task->in);
    const float *rows[CLIFT_MOST_POINTS];

    for (int r = 0; r < g.points; r++) {
        const int source = clift_slide_source(slide, g.row, r);
        rows[r] = source >= valid.begin && source < valid.end ? x + source * width : NULL;
    }
    task->isa->to_winograd(g.points, rows, line + before, l->input_plane, width);
    for (int p = 0; width < l->input_line && p < g.points; p++, line += l->input_plane) {
        memset(line, 0, before * sizeof *line);
        memset(line + before + width, 0, (l->input_line - before - width) * sizeof *line);
    }
}

/* For `count` groups that start at adjacent rows, from `g`, whose products start at `planes`. */
static void emit_outputs(const clift_cpu_conv *conv, const clift_lead_work *work, group g,
                         int count, const float *planes, float *rows)
{
    const clift_slide slide = conv->task.conv.rows;
    const int line = clift_row_cells(conv->task.out), length = group_rows(slide, g.points);
    conv->task.isa->from_winograd(g.points, &(clift_winograd_outputs){planes, conv->row_bias,
                                                                      plane_floats(conv, line),
                                                                      rows, length, count * line});
    clift_emit_phases(work, g.sample, (clift_phases){g.row, count, length, slide.dilation}, line,
                      rows);
}

/* How many groups from `g`, up to `most`, are alike and start at adjacent rows. */
static int count_adjacent(const group *g, int most)
{
    int count = 1;
    while (count < most && g[count].row == g->row + count && g[count].sample == g->sample &&
           g[count].points == g->points)
        count++;
    return count;
}

static void run_tile(const clift_cpu_conv *conv, const clift_lead_work *work, int first, int lines)
{
    const clift_conv_task *task = &conv->task;
    const scratch_layout l = layout_of(conv);
    float *inputs = work->scratch, *products = inputs + conv->points * l.input_plane;
    float *rest = products + conv->points * l.output_plane;
    group groups[CLIFT_MOST_TILE_LINES];

    for (int i = 0; i < lines; i++) {
        groups[i] = group_at(task->conv.rows, conv->points, work->rows, work->samples, first + i);
        transform_input(task, work, groups[i], &l, inputs + i * l.input_line);
    }
    for (int p = 0; p < conv->points; p++) {
        int needing = lines;
        while (needing > 0 && groups[needing - 1].points <= p) /* the short groups come last */
            needing--;
        if (needing <= 0)
            break;
        clift_panels_multiply(task->isa, &conv->dense[p],
                              (clift_product){needing * task->out.columns,
                                              inputs + p * l.input_plane, conv->pixel_offsets,
                                              products + p * l.output_plane, rest,
                                              .next = &conv->dense[(p + 1) % groups->points]});
    }
    for (int i = 0, count; i < lines; i += count) {
        count = count_adjacent(groups + i, CLIFT_MIN(l.emitted_groups, lines - i));
        emit_outputs(conv, work, groups[i], count, products + i * l.output_line, rest);
    }
}

static void run_winograd(const clift_cpu_conv *conv, const clift_lead_work *work)
{
    const int rows = work->rows.end - work->rows.begin, each = conv->tile_lines;
    const int count = count_groups(rows, conv->task.conv.rows, conv->points) * work->samples;
    const clift_span tiles = clift_slice_of(work->slice, CLIFT_CEIL_DIV(count, each));
    for (int t = tiles.begin; t < tiles.end; t++)
        run_tile(conv, work, t * each, CLIFT_MIN(each, count - t * each));
}

/* A plane's weights are the taps as a polynomial at its point. At infinity they are the last tap.
 */
static void transform_weights(const clift_conv *conv, size_t tap_floats, int point, float *plane)
{
    const float *w = conv->weights;
    if (point < 2) {
        memcpy(plane, w + point * (conv->rows.taps - 1) * tap_floats, tap_floats * sizeof *w);
        return;
    }
    const double x = clift_winograd_pair(point / 2 - 1) * (point % 2 ? -1 : 1);
    for (size_t i = 0; i < tap_floats; i++) {
        double sum = w[2 * tap_floats + i];
        if (conv->rows.taps == 5)
            sum += x * (w[3 * tap_floats + i] + x * w[4 * tap_floats + i]);
        plane[i] = (float)(w[i] + x * (w[tap_floats + i] + x * sum));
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
        transform_weights(&task->conv, tap_floats, p, plane);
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
    conv->dense_cost =
        0.06 + count_products(task, conv->points) / task->conv.rows.taps / task->out.rows;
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
        CLIFT_MAX((size_t)group_rows(task->conv.rows, conv->points) * emitted_line,
                  clift_product_scratch(conv->dense, conv->tile_lines * columns));
    return status;
}
