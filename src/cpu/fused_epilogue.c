#include "cpu/fused_epilogue.h"

#include "graph/ops/excerpt_math.h"

/* The epilogue's operations, in its order. */
typedef enum { START, GATE, ADD, RELU, LATE_GATE, LATE_ADD } phase;

typedef struct {
    const clift_plan *plan;
    clift_batch_size capacity;
    const clift_step *step;
    clift_fused_epilogue *epilogue;
    phase phase;
    clift_value current, sum; /* the value so far, and as it was before any late phase */
} matcher;

static bool is_inside(const matcher *m, clift_value value)
{
    for (int n = 0; n < m->step->count; n++)
        if (m->step->values[n] == value)
            return true;
    return false;
}

static clift_cpu_operand operand(const matcher *m, clift_value value)
{
    return clift_operand_of(m->plan, m->capacity, value);
}

/* A tensor of one target from an earlier step, perhaps repeated across the targets. */
static bool match_gate(matcher *m, clift_value value)
{
    const clift_node *node = &m->plan->graph->nodes[value];
    if (is_inside(m, value) && (node->op != &clift_op_repeat || node->params.factor != 1))
        return false;
    const clift_cpu_operand gate = operand(m, is_inside(m, value) ? node->inputs[0] : value);
    if (m->phase >= LATE_GATE ||
        !clift_same_shape(gate.shape, (clift_shape){node->shape.rows, node->shape.columns, 1,
                                                    node->shape.channels}))
        return false;
    const bool is_stored = m->plan->places[m->current].bytes; /* as the sums, before the gate */
    m->phase = m->phase < GATE && !is_stored ? GATE : LATE_GATE;
    *(m->phase == GATE ? &m->epilogue->gate : &m->epilogue->late_gate) = gate;
    return true;
}

/* A tensor from an earlier step, perhaps with rows cropped or padded. There may be only one. */
static bool match_addend(matcher *m, clift_value value)
{
    const clift_node *node = &m->plan->graph->nodes[value];
    const bool padded = is_inside(m, value);
    if (padded && (node->op != &clift_op_pad || !clift_pads_only_rows(&node->params.padding)))
        return false;
    const clift_cpu_operand addend = operand(m, padded ? node->inputs[0] : value);
    if (m->epilogue->addend.place.bytes || m->phase >= LATE_ADD)
        return false;
    m->phase = m->phase < ADD ? ADD : LATE_ADD;
    *(m->phase == ADD ? &m->epilogue->addend : &m->epilogue->late_addend) = addend;
    m->epilogue->addend_shift = padded ? node->params.padding.rows.before : 0;
    return true;
}

/* A tensor from an earlier step, or some of its rows: fixed ones, or an excerpt. */
static bool match_base(matcher *m, clift_value value)
{
    const clift_node *node = &m->plan->graph->nodes[value];
    if (!is_inside(m, value)) {
        m->epilogue->base = operand(m, value);
        return true;
    }
    m->epilogue->base = operand(m, node->inputs[0]);
    if (node->op == &clift_op_pad) {
        m->epilogue->base_shift = node->params.padding.rows.before;
        return clift_pads_only_rows(&node->params.padding);
    }
    if (node->op != &clift_op_excerpt)
        return false;
    m->epilogue->position = operand(m, node->inputs[1]);
    m->epilogue->excerpt = node;
    return true;
}

/* An activation, or its change. */
static bool match_relu(matcher *m, const clift_node *node)
{
    if (node->params.activation.kind != CLIFT_RELU ||
        node->inputs[node->op->arity - 1] != m->current || m->phase >= RELU)
        return false;
    m->phase = RELU;
    m->epilogue->relu = true;
    return node->op == &clift_op_activation || match_base(m, node->inputs[0]);
}

static bool match_operation(matcher *m, const clift_node *node)
{
    if (node->op == &clift_op_activation || node->op == &clift_op_change)
        return match_relu(m, node);
    if ((node->op != &clift_op_add && node->op != &clift_op_multiply) ||
        (node->inputs[0] != m->current && node->inputs[1] != m->current))
        return false;
    const clift_value other = node->inputs[node->inputs[0] == m->current];
    return node->op == &clift_op_add ? match_addend(m, other) : match_gate(m, other);
}

static bool match_slopes(const matcher *m, clift_value value)
{
    const clift_node *node = &m->plan->graph->nodes[value];
    if (node->params.activation.kind != CLIFT_RELU || m->epilogue->slopes.place.bytes ||
        is_inside(m, node->inputs[0]) || node->inputs[1] != m->sum)
        return false;
    m->epilogue->sample = operand(m, node->inputs[0]);
    m->epilogue->slopes = operand(m, value);
    return true;
}

bool clift_fused_epilogue_match(const clift_plan *plan, clift_batch_size capacity,
                                const clift_step *step, clift_fused_epilogue *epilogue)
{
    const clift_node *nodes = plan->graph->nodes;
    matcher m = {plan, capacity, step, epilogue, START, step->values[0], step->values[0]};
    *epilogue = (clift_fused_epilogue){.shape = nodes[m.current].shape};

    for (int n = 1; n < step->count; n++) {
        const clift_node *node = &nodes[step->values[n]];
        if (node->op->role == CLIFT_COPIES || node->op == &clift_op_slopes)
            continue;
        if (!match_operation(&m, node))
            return false;
        m.current = step->values[n];
        m.sum = m.phase <= ADD ? m.current : m.sum;
    }
    for (int n = 0; n < step->count; n++) {
        const clift_value value = step->values[n];
        if (nodes[value].op == &clift_op_slopes
                ? !match_slopes(&m, value)
                : plan->places[value].bytes && value != m.sum && value != m.current)
            return false;
    }
    epilogue->out = operand(&m, m.current);
    if (m.sum != m.current)
        epilogue->sums = operand(&m, m.sum);
    return true;
}

/* Null for an operand that is unused, or has no such row. */
static inline float *row_of(const clift_cpu_operand *operand, const clift_cpu_instance *instance,
                            int sample, int row)
{
    if (!operand->place.bytes || row < 0 || row >= operand->shape.rows)
        return NULL;
    return (float *)clift_operand_data(operand, instance, sample) +
           row * clift_row_cells(operand->shape);
}

/* The zero rows before the base's first. */
static int base_shift(const clift_fused_epilogue *epilogue, const clift_cpu_instance *instance,
                      int sample)
{
    if (!epilogue->excerpt)
        return epilogue->base_shift;
    const clift_view position = {clift_operand_data(&epilogue->position, instance, sample),
                                 epilogue->position.shape, 0};
    return -clift_excerpt_start(epilogue->excerpt->weights.data,
                                epilogue->excerpt->params.positions, position);
}

/* Where an operand of `count` rows, after `shift` zero rows, next begins or ends within `rows`. */
static int next_edge(clift_span rows, int shift, int count)
{
    const int edge = rows.begin < shift ? shift : shift + count;
    return rows.begin < edge ? CLIFT_MIN(edge, rows.end) : rows.end;
}

void clift_fused_epilogue_run(const clift_fused_epilogue *epilogue, const clift_cpu_isa *isa,
                              const clift_cpu_instance *instance, int sample, clift_span rows,
                              const float *values)
{
    const int shift = epilogue->addend_shift, to_base = base_shift(epilogue, instance, sample);
    const int addend_rows = epilogue->addend.shape.rows + epilogue->late_addend.shape.rows;

    /* Split the rows where a shifted operand begins or ends. */
    for (int row = rows.begin; row < rows.end;) {
        const int limit = next_edge((clift_span){row, rows.end}, shift, addend_rows);
        const int end = next_edge((clift_span){row, limit}, to_base, epilogue->base.shape.rows);
        const clift_epilogue part = {
            .shape = {end - row, epilogue->shape.columns, epilogue->shape.targets,
                      epilogue->shape.channels},
            .values = values + (row - rows.begin) * clift_row_cells(epilogue->shape),
            .gate = row_of(&epilogue->gate, instance, sample, row),
            .addend = row_of(&epilogue->addend, instance, sample, row - shift),
            .sample = row_of(&epilogue->sample, instance, sample, row),
            .base = row_of(&epilogue->base, instance, sample, row - to_base),
            .late_gate = row_of(&epilogue->late_gate, instance, sample, row),
            .late_addend = row_of(&epilogue->late_addend, instance, sample, row - shift),
            .sums = row_of(&epilogue->sums, instance, sample, row),
            .slopes = row_of(&epilogue->slopes, instance, sample, row),
            .out = row_of(&epilogue->out, instance, sample, row),
            .relu = epilogue->relu,
        };
        isa->epilogue(&part);
        row += part.shape.rows;
    }
}
