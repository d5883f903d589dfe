/* A static graph: nodes in an order in which they can run, each giving one tensor. */
#ifndef CLIFT_GRAPH_GRAPH_H
#define CLIFT_GRAPH_GRAPH_H

#include "base/allocations.h"
#include "base/error.h"
#include "graph/activation.h"
#include "graph/tensor.h"

typedef struct clift_op clift_op;

/** A node's place in its graph, which also names the tensor that it gives. */
typedef int clift_value;
enum { CLIFT_NO_VALUE = -1, CLIFT_MAX_ARITY = 3 };

/** When a node runs. It follows from the node's inputs. */
typedef enum {
    CLIFT_STAGE_SAMPLE,    /* once for each sample */
    CLIFT_STAGE_REFERENCE, /* once for each reference of each sample */
    CLIFT_STAGE_FINISH,    /* once for each sample, after its last reference */
    CLIFT_STAGES
} clift_stage;

/** Cells added at the ends of an axis. A negative amount crops. */
typedef struct {
    int before, after;
} clift_margin;

/** A sliding window on one axis: tap t of output i is input i * stride + t * dilation - before. */
typedef struct {
    int taps, stride, dilation;
    clift_margin margin;
} clift_slide;

/** The window of an axis that is left as it is. */
#define CLIFT_NO_SLIDE ((clift_slide){.taps = 1, .stride = 1, .dilation = 1})

typedef struct {
    clift_slide rows, columns;
    int filters;
    const float *weights; /* [row tap][column tap][input channel][filter], not flipped */
    const float *bias;    /* [filter], or null */
    /** If above 1, channels and filters are split evenly into groups. A filter reads only its own
     *  group's channels, and has weights only for those. */
    int groups;
} clift_conv;

/** A sliding window on both axes. */
typedef struct {
    clift_slide rows, columns;
} clift_window;

typedef struct {
    clift_margin rows, columns, targets, channels;
} clift_padding;

/** The cells that share a mean and a variance. Columns count as rows. */
typedef struct {
    bool across_rows, across_channels;
    float epsilon;   /* added to the variance */
    bool keeps_mean; /* RMS normalisation, which takes the mean to be zero */
} clift_normalisation;

typedef struct {
    clift_axis axis; /* columns or channels */
    bool logarithm;
} clift_softmax;

/** Each operand has one column, and its rows are `batches` matrices, one after another. */
typedef struct {
    int batches;
    bool transpose_a, transpose_b;
    int depth; /* the terms of each sum; set by the op's shape rule */
} clift_matmul;

typedef enum {
    CLIFT_LSTM,            /* gates: input, forget, candidate, output */
    CLIFT_GRU,             /* gates: update, reset, candidate */
    CLIFT_GRU_RESET_FIRST, /* the reset gate acts before the recurrent weights, not after them */
    CLIFT_SIMPLE_RNN       /* only a candidate */
} clift_cell_kind;

typedef struct {
    clift_cell_kind kind;
    bool reversed;               /* it runs from the last row to the first */
    clift_activation gate;       /* usually a sigmoid */
    clift_activation activation; /* usually tanh */
} clift_recurrence;

/** An op's settings. They hold no pointers, so a back end may copy them whole to its device. */
typedef union {
    clift_window window;
    clift_padding padding;
    clift_activation activation;
    clift_normalisation normalisation;
    clift_softmax softmax;
    clift_matmul matmul;
    clift_recurrence recurrence;
    clift_axis axis; /* resample */
    int entries;     /* embedding: the rows of its table */
    float factor;    /* sum, repeat */
    int port;        /* input: its number among the graph's inputs */
    int positions;   /* excerpts: the length of their table of first rows */
    bool by_channel; /* softmax_weights */
} clift_params;

/** A tensor that is known when the graph is built. It lies outside the arena. */
typedef struct {
    const void *data; /* null for zeros */
    size_t count;     /* set by the op's shape rule */
    clift_element_type type;
} clift_constant;

typedef struct {
    const clift_op *op;
    clift_value inputs[CLIFT_MAX_ARITY];
    /* The op's shape rule fills in what follows from the inputs; the builder gives the rest. */
    clift_shape shape;
    clift_element_type type;
    clift_stage stage;
    clift_params params;
    clift_constant weights; /* or a scale, or a table */
    clift_constant bias;    /* added to the result, by channel */
} clift_node;

/** What an input or an output holds. graph/method.h says which of these each method has. */
typedef enum {
    CLIFT_PORT_NETWORK,          /* the network's own input or output, number `index` */
    CLIFT_PORT_TARGET_WEIGHTS,   /* in: how each target weighs the cells of `part` */
    CLIFT_PORT_REFERENCES,       /* in: a reference sequence */
    CLIFT_PORT_POSITION,         /* in: where a mutation starts, from the first position that may */
    CLIFT_PORT_SUBSTITUTION,     /* in: a mutation's new one-hot symbols minus the old */
    CLIFT_PORT_SCORES,           /* out: hypothetical scores, as means over the references */
    CLIFT_PORT_REFERENCE_SCORES, /* out: the same for each reference */
    CLIFT_PORT_EXPECTED_SUM,     /* out: what the scores of the sample's symbols must add up to */
    CLIFT_PORT_REFERENCE_SUM,    /* out: the same for each reference */
    CLIFT_PORT_TARGET_CHANGE,    /* out: the change that a mutation makes to each target */
    CLIFT_PORT_OUTPUT_CHANGE     /* out: the change that it makes to output number `index` */
} clift_port_role;

/** An input or an output of a graph. */
typedef struct {
    const char *name; /* lasts as long as the network; null if it was given none */
    clift_port_role role;
    int index;
    clift_element_type type;
    clift_shape shape;
    /** As its framework shows it: 0 is one value, 1 is (channels), 2 is (rows, channels) and 3 is
     * (rows, columns, channels). */
    int rank;
    /** Its framework shows the channels before the rows, as PyTorch does. */
    bool channels_first;
    /** Its framework's values are integers or booleans. The graph holds them as floats. */
    bool is_integer;
    clift_stage stage; /* in the reference stage, there is a tensor for each reference */
    clift_value value; /* CLIFT_NO_VALUE for an input that a pass dropped as unused */
    const struct clift_output_part *part;
} clift_port;

enum { CLIFT_NO_PORT = -1 };

/** Starts as {0}. After the first failure, later calls do nothing and return
 *  CLIFT_NO_VALUE, so a run of calls needs one clift_graph_status at its end. */
typedef struct {
    clift_node *nodes;
    int count, capacity;
    clift_port *inputs, *outputs;
    int input_count, output_count;
    bool needs_exact_precision; /* it magnifies rounding errors beyond any tolerance */
    clift_allocations memory;
    clift_status status;
    clift_error error;
} clift_graph;

/** Frees what the graph holds and leaves it empty. */
void clift_graph_release(clift_graph *graph);

/** The first failure while building, if any. */
CLIFT_NODISCARD clift_status clift_graph_status(const clift_graph *graph, clift_error *err);

/** Records a failure, unless there is one already. @return CLIFT_NO_VALUE. */
CLIFT_PRINTF(3)
clift_value clift_graph_fail(clift_graph *graph, clift_status status, const char *format, ...);

/** Zeroed memory that lives as long as the graph; null once the graph has failed. Nodes do not own
 *  their weights, which may be here or in any other memory that outlives the graph. */
void *clift_graph_allocate(clift_graph *graph, size_t count, size_t size);

static inline float *clift_graph_floats(clift_graph *graph, size_t count)
{
    return (float *)clift_graph_allocate(graph, count, sizeof(float));
}

/** Appends `node` after checking it with its op's shape rule. graph/build.h wraps this. */
clift_value clift_graph_append(clift_graph *graph, clift_node node);

/** Appends an input of the port's type, shape and stage. */
clift_value clift_graph_add_input(clift_graph *graph, clift_port port);
/** Makes `port.value` the next output. Its type, shape and stage are filled in. */
void clift_graph_add_output(clift_graph *graph, clift_port port);

/** Sets a port's rank, and its name to a copy of `name`, plus _`repeat` unless that is 0. */
void clift_graph_name_port(clift_graph *graph, clift_port *port, const char *name, int repeat,
                           int rank);

/** The number of the port with that role and index, or CLIFT_NO_PORT. */
int clift_find_port(const clift_port *ports, int count, clift_port_role role, int index);

/** All zeros for CLIFT_NO_VALUE. */
clift_shape clift_graph_shape(const clift_graph *graph, clift_value value);

/** As DeepSHAP does, and mutagenesis does not. */
bool clift_sums_over_references(const clift_graph *graph);

/** The floating-point operations of one pass, as direct dense convolutions. */
double clift_graph_flops(const clift_graph *graph);
double clift_node_flops(const clift_node *node);

#endif
