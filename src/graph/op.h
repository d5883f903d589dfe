/* The op table. An op is one entry: its shape rule, its reach, a plain scalar definition that every
 * fast kernel is tested against, and its multiplier rule. */
#ifndef CLIFT_GRAPH_OP_H
#define CLIFT_GRAPH_OP_H

#include "graph/graph.h"
#include "graph/ops/list.h"

/** One node, one sample: compute `rows` of `out`. */
typedef struct {
    const clift_node *node;
    clift_view in[CLIFT_MAX_ARITY], out;
    clift_span rows;
    bool first_reference;
} clift_call;

/** The arguments of a multiplier rule, which appends the nodes that give an input's multipliers. */
typedef struct {
    clift_graph *graph;
    const clift_node *node; /* of the network; only its parameters mean anything in `graph` */
    clift_value x[CLIFT_MAX_ARITY]; /* its inputs for the sample */
    clift_value r[CLIFT_MAX_ARITY]; /* and for a reference */
    clift_value y, y_r;             /* its output for the sample, and for a reference */
    clift_value m;                  /* its output's multipliers */
    int input;                      /* whose multipliers are wanted */
} clift_rule;

/** How an op may be fused with others into a step. */
typedef enum {
    CLIFT_LEADS,       /* it can only begin a step */
    CLIFT_ELEMENTWISE, /* a cell comes from the same cell of each input */
    CLIFT_COPIES,      /* a cell is zero, or comes from a few cells of the input */
    CLIFT_ACCUMULATES  /* it adds up over references, in a step of its own */
} clift_role;

/** The input rows that an output row depends on. */
typedef enum {
    CLIFT_SAME_ROW, /* or all rows, if the input has more or fewer than the output */
    CLIFT_ALL_ROWS,
    CLIFT_WINDOW,     /* those under params.window */
    CLIFT_SHIFTED_ROW /* by params.padding */
} clift_reach;

#define CLIFT_OP_ID(id, name) id,
typedef enum { CLIFT_EACH_OP(CLIFT_OP_ID) CLIFT_OP_COUNT } clift_op_id;

struct clift_op {
    clift_op_id id;
    int arity;
    clift_role role;
    clift_reach reach;
    /** Linear apart from its bias, so its multiplier rule needs no values. */
    bool linear;
    /** Where input and output have the same channels, each is computed without the others. Any
     *  weights have the channels as their last axis. */
    bool channelwise;
    /** Each output channel is a weighted sum of the input, with its own column of the weights. */
    bool has_filters;
    /** Its window leaves out padded cells, rather than reading them as zeros. */
    bool ignores_padding;
    /** Checks the input shapes, completes node->shape and counts the weights and bias. If null,
     *  there are no weights, and the inputs and the output all have one shape. */
    clift_status (*shape)(clift_node *node, const clift_shape *in, clift_error *err);
    /** Null only for an input. */
    void (*define)(const clift_call *call);
    /** Null for embeddings, ops that no network holds, and those without inputs. It gives
     * CLIFT_NO_VALUE for an input whose effect another input's multipliers include. Where `r` is
     * `x`, it must give the gradient. */
    clift_value (*multipliers)(const clift_rule *rule);
};

#define CLIFT_OP_EXTERN(id, name) extern const clift_op clift_op_##name;
CLIFT_EACH_OP(CLIFT_OP_EXTERN)

/** Every op by its id, then null. */
extern const clift_op *const clift_ops[];
const char *clift_op_name(const clift_op *op);

/** The node's reach into an input of that shape, as a window. A stride of 0 means all rows. */
clift_slide clift_node_reach(const clift_node *node, clift_shape in);

/** Whether the op reads every row to compute any of its own, and so should do them all at once. */
bool clift_needs_all_rows(const clift_graph *graph, const clift_node *node);

/** The rows of input number `input` that `value` reads to compute `rows`. */
clift_span clift_rows_read(const clift_graph *graph, clift_value value, int input, clift_span rows);

/* Helpers for the entries. */

/** Sets node->shape but for its channels, to the numbers of windows that fit in `in`. */
clift_status clift_window_shape(clift_node *node, clift_shape in, clift_error *err);

/** Fails unless `small` becomes `large` by repeating it along its axes of size 1. */
clift_status clift_check_repeats(clift_shape small, clift_shape large, clift_error *err);

/** The shape of the wanted multipliers: the input's, with the targets of rule->m. */
clift_shape clift_rule_shape(const clift_rule *rule);

/** The mean of an input's values for the sample and for a reference. By the rule for products, it
 *  is the other factor's multiplier. */
clift_value clift_rule_midpoint(const clift_rule *rule, int input);

static inline bool clift_pads_only_rows(const clift_padding *padding)
{
    return !padding->columns.before && !padding->columns.after && !padding->targets.before &&
           !padding->targets.after && !padding->channels.before && !padding->channels.after;
}

/** For kernels without a targets axis: the same cells, with columns and targets as one axis. */
static inline clift_shape clift_merge_targets(clift_shape shape)
{
    return (clift_shape){shape.rows, clift_row_pixels(shape), 1, shape.channels};
}

/** A convolution's window on those merged columns. With several targets, its stride must be 1. */
static inline clift_slide clift_merged_slide(clift_slide columns, int targets)
{
    return (clift_slide){columns.taps,
                         columns.stride,
                         columns.dilation * (columns.taps > 1 ? targets : 1),
                         {columns.margin.before * targets, columns.margin.after * targets}};
}

/** Whether output i reads input i, and no other. */
static inline bool clift_keeps_axis(clift_slide slide)
{
    return slide.taps == 1 && slide.stride == 1 && !slide.margin.before && !slide.margin.after;
}

static inline int clift_slide_extent(clift_slide slide)
{
    return (slide.taps - 1) * slide.dilation + 1;
}

CLIFT_PORTABLE int clift_slide_source(clift_slide slide, int output, int tap)
{
    return output * slide.stride + tap * slide.dilation - slide.margin.before;
}

/** The rows that windows `outputs` cover, padding included. */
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

/** The windows that cover any of `rows`, including windows beyond the ends of the output. */
clift_span clift_slide_reached(clift_slide slide, clift_span rows);

/** The input cell under a tap of the window at `at`, perhaps in the padding. Taps go by row. */
CLIFT_PORTABLE clift_cell clift_tap_source(const clift_window *window, clift_cell at, int tap)
{
    at.row = clift_slide_source(window->rows, at.row, tap / window->columns.taps);
    at.column = clift_slide_source(window->columns, at.column, tap % window->columns.taps);
    return at;
}

#endif
