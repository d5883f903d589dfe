/* Products of two activations. Each right-hand matrix is packed as a dense layer's weights are, so
 * the same kernels serve. Targets are further rows of the left matrix, or columns of the right. */
#include <stdlib.h>

#include "cpu/blas.h"
#include "cpu/conv/panels.h"
#include "cpu/lead.h"
#include "cpu/memory.h"
#include "graph/ops/matmul_math.h"

enum { TILE_PIXELS = 48 };

typedef struct {
    const clift_cpu_isa *isa;
    clift_matmul how;
    clift_matrices a, b;
    int a_targets;
    int tile_rows;
    clift_panels panels;     /* whose weights are at the start of a thread's scratch */
    size_t x_place, y_place; /* there too: a tile of the left matrix, and one of the product */
} cpu_matmul;

static clift_status matmul_prepare(const clift_lead_task *task, void **state,
                                   size_t *scratch_floats, clift_error *err)
{
    const clift_matmul how = task->node->params.matmul;
    cpu_matmul *m = *state = malloc(sizeof *m);
    if (!m)
        return clift_out_of_memory(err);
    *m = (cpu_matmul){task->isa, how, clift_matrices_of(task->in[0], how.batches, how.transpose_a),
                      clift_matrices_of(task->in[1], how.batches, how.transpose_b),
                      .a_targets = task->in[0].targets};

    const int filters = task->in[1].targets * m->b.columns, lanes = task->isa->lanes;
    const int width = lanes ? clift_panel_filters(filters, lanes, task->isa->wide_panel) : filters;
    m->panels = (clift_panels){task->isa->wide, 1, how.depth, filters, width, .depth = 1};
    /* OpenBLAS packs the right matrix on every call, so it gets larger tiles. */
    m->tile_rows =
        CLIFT_MIN(m->a.rows, CLIFT_CEIL_DIV(TILE_PIXELS * (lanes ? 1 : 4), m->a_targets));
    const size_t pixels = (size_t)m->tile_rows * m->a_targets;
    m->x_place = CLIFT_ROUND_UP(clift_panels_lay_out(&m->panels), CLIFT_LINE_FLOATS);
    m->y_place =
        m->x_place + (how.transpose_a ? CLIFT_ROUND_UP(pixels * how.depth, CLIFT_LINE_FLOATS) : 0);
    *scratch_floats = m->y_place + pixels * filters;
    if (!(m->panels.bias = clift_cpu_allocate(CLIFT_ROUND_UP(filters, width) * sizeof(float))))
        return clift_out_of_memory(err);
    return lanes ? CLIFT_OK : clift_blas_start(err);
}

static void matmul_release(void *state)
{
    clift_panels_release(&((cpu_matmul *)state)->panels);
    free(state);
}

static void pack_right(const cpu_matmul *m, const float *b, const clift_panels *panels)
{
    const int width = panels->panel_filters;
    if (!m->how.transpose_b) {
        clift_panels_fill(panels, b);
        return;
    }
    /* Each run of columns is of one target, and in one panel. */
    for (int first = 0, count; first < panels->filters; first += count) {
        const int target = first / m->b.columns, column = first % m->b.columns;
        count = CLIFT_MIN(width - first % width, m->b.columns - column);
        m->isa->transpose(
            b + target * m->b.target_step + column * m->b.column_step, m->b.column_step, count,
            m->b.rows, panels->weights + first / width * panels->panel_step + first % width, width);
    }
}

/* `count` rows from the one at `a`, as [row][target][depth]. */
static const float *left_rows(const cpu_matmul *m, const float *a, int count, float *scratch)
{
    const int depth = m->how.depth;
    if (!m->how.transpose_a)
        return a;
    for (int target = 0; target < m->a_targets; target++)
        m->isa->transpose(a + target * m->a.target_step, m->a.column_step, depth, count,
                          scratch + target * depth, (ptrdiff_t)m->a_targets * depth);
    return scratch;
}

static void matmul_run(const void *state, const clift_lead_work *work)
{
    const cpu_matmul *m = state;
    const int each = CLIFT_CEIL_DIV(m->a.rows, m->tile_rows), batches = m->how.batches;
    const clift_span tiles = clift_slice_of(work->slice, work->samples * batches * each);
    float *y = work->scratch + m->y_place;
    clift_panels panels = m->panels;
    panels.weights = work->scratch;

    for (int t = tiles.begin, packed = -1; t < tiles.end; t++) {
        const int matrix = t / each, top = matrix % batches * m->a.rows,
                  row = t % each * m->tile_rows;
        const clift_span rows = clift_span_overlap(
            work->rows, (clift_span){top + row, top + CLIFT_MIN(row + m->tile_rows, m->a.rows)});
        if (clift_span_empty(rows))
            continue;
        if (packed != matrix)
            pack_right(m, work->in[1] + (size_t)(packed = matrix) * m->b.batch_step, &panels);

        const int count = rows.end - rows.begin, pixels = count * m->a_targets;
        const float *a =
            work->in[0] + (size_t)matrix * m->a.batch_step + (rows.begin - top) * m->a.row_step;
        const float *x = left_rows(m, a, count, work->scratch + m->x_place);
        if (m->isa->lanes)
            clift_panels_multiply(m->isa, &panels,
                                  (clift_product){pixels, x, .y = y, .next = &panels});
        else
            clift_blas_product(&(clift_conv){.filters = panels.filters, .weights = panels.weights},
                               m->how.depth, x, pixels, y);
        work->emit(work->context, matrix / batches, rows, y);
    }
}

static const char *matmul_method(const void *state)
{
    (void)state;
    return "packed";
}

const clift_cpu_lead clift_cpu_matmul_lead = {matmul_prepare, matmul_run, matmul_release,
                                              matmul_method};
