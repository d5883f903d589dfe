/* The op table. An op is one entry: its shape rule, its reach, a plain scalar definition that every
 * fast kernel is tested against, and its multiplier rule. */
#ifndef CLIFT_GRAPH_OP_H
#define CLIFT_GRAPH_OP_H

#include "graph/graph.h"

/** One node, one sample: compute `rows` of `out`. */
typedef struct {
    const clift_node *node;
    clift_view in[CLIFT_MAX_ARITY], out;
    clift_span rows;
    bool first_reference;
} clift_call;

/** What a multiplier rule builds on. */
typedef struct {
    clift_graph *graph;
    const clift_node *node; /* of the network; only its parameters mean anything in `graph` */
    clift_value x[CLIFT_MAX_ARITY]; /* its inputs for the sample */
    clift_value r[CLIFT_MAX_ARITY]; /* and for a reference */
    clift_value m;                  /* its output's multipliers, a column for each target */
    int input;                      /* whose multipliers are wanted */
} clift_rule;

/** How an op may share a step with others. */
typedef enum {
    CLIFT_LEADS,       /* it can only begin a step */
    CLIFT_ELEMENTWISE, /* a cell comes from the same cell of each input */
    CLIFT_COPIES,      /* a cell is zero, or a multiple of one cell of the input */
    CLIFT_ACCUMULATES  /* it adds up over references, in a step of its own */
} clift_role;

struct clift_op {
    const char *name;
    int arity;
    clift_role role;
    /** Apart from a bias or shift. Its multiplier rule then needs no values. */
    bool linear;
    /** Where input and output have the same channels, each is computed without the others. */
    bool channelwise;
    /** Checks the input shapes, and sets node->shape unless the node was given it. */
    clift_status (*shape)(clift_node *node, const clift_shape *in, clift_error *err);
    /** The rows of an input that each output row depends on. A stride of 0 is all of them. */
    clift_slide (*reach)(const clift_node *node, clift_shape in);
    /** Null only for an input. */
    void (*define)(const clift_call *call);
    /** Null for ops that no network holds, and for those without inputs. */
    clift_value (*multipliers)(const clift_rule *rule);
};

/* Networks are made of these. */
extern const clift_op clift_op_input, clift_op_constant, clift_op_conv, clift_op_affine,
    clift_op_activation, clift_op_add, clift_op_multiply, clift_op_pad, clift_op_reshape,
    clift_op_repeat, clift_op_sum, clift_op_max_pool, clift_op_average_pool, clift_op_log_sum_exp;

/* Passes and multiplier rules bring in these. */
extern const clift_op clift_op_one_hot, clift_op_one_hot_conv, clift_op_spread, clift_op_slopes,
    clift_op_max_unpool, clift_op_average_unpool, clift_op_log_sum_exp_slopes,
    clift_op_softmax_weights, clift_op_hypothetical, clift_op_accumulate;

/* Mutagenesis brings in these. */
extern const clift_op clift_op_change, clift_op_excerpt, clift_op_excerpt_dot;

/** Every op, then null. */
extern const clift_op *const clift_ops[];

/** The rows of input number `input` that `value` reads to compute `rows`. */
clift_span clift_rows_read(const clift_graph *graph, clift_value value, int input, clift_span rows);

/** The rows of `value` that may change when `rows` of input number `input` do. */
clift_span clift_rows_changed(const clift_graph *graph, clift_value value, int input,
                              clift_span rows);

/* Parts that entries share. */

clift_status clift_shape_given(clift_node *node, const clift_shape *in, clift_error *err);
/** All inputs have one shape, which is the output's too. */
clift_status clift_shape_of_inputs(clift_node *node, const clift_shape *in, clift_error *err);
/** Sets *out to the number of windows on an axis of `size` cells. */
clift_status clift_slide_count(clift_slide slide, int size, int *out, clift_error *err);

/** The same row; or all, where input and output differ in rows. */
clift_slide clift_reach_row(const clift_node *node, clift_shape in);
clift_slide clift_reach_all(const clift_node *node, clift_shape in);

/** The shape of the wanted multipliers: the input's, with a column for each target. */
clift_shape clift_rule_shape(const clift_rule *rule);
/** The output's multipliers times `slopes`, which all targets share. */
clift_value clift_rule_times(const clift_rule *rule, clift_value slopes);

static inline int clift_slide_extent(clift_slide slide)
{
    return (slide.taps - 1) * slide.dilation + 1;
}

CLIFT_PORTABLE int clift_slide_source(clift_slide slide, int output, int tap)
{
    return output * slide.stride + tap * slide.dilation - slide.margin.before;
}

/** The rows that windows `outputs` lie over, padding included. */
static inline clift_span clift_slide_covers(clift_slide slide, clift_span outputs)
{
    return (clift_span){clift_slide_source(slide, outputs.begin, 0),
                        clift_slide_source(slide, outputs.end - 1, slide.taps - 1) + 1};
}

/** The same, within an input that has `size` rows. */
static inline clift_span clift_slide_reads(clift_slide slide, clift_span outputs, int size)
{
    return clift_span_overlap(clift_slide_covers(slide, outputs), (clift_span){0, size});
}

/** The windows that lie over any of `rows`, as if they went on without end both ways. */
clift_span clift_slide_reached(clift_slide slide, clift_span rows);

/** The input cell under tap number `tap` of a window, taps counted row by row. It may lie outside.
 */
CLIFT_PORTABLE clift_cell clift_tap_source(clift_slide rows, clift_slide columns, clift_cell output,
                                           int tap)
{
    return (clift_cell){clift_slide_source(rows, output.row, tap / columns.taps),
                        clift_slide_source(columns, output.column, tap % columns.taps),
                        output.channel};
}

#endif
