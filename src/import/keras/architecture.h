/* A Keras model as a tree of layers. It is read from the config, a container fills in its weights,
 * and it is then assembled into a graph. */
#ifndef CLIFT_IMPORT_KERAS_ARCHITECTURE_H
#define CLIFT_IMPORT_KERAS_ARCHITECTURE_H

#include "base/json.h"
#include "import/bounds.h"
#include "import/import.h"
#include "import/keras/python_code.h"

enum { CLIFT_MAX_LAYER_WEIGHTS = 10, CLIFT_MAX_WEIGHT_RANK = 3, CLIFT_MAX_INDICES = 5 };
enum { CLIFT_MAX_LAYER_RANK = 3 }; /* a tensor's axes, beside the batch */

typedef struct {
    const char *role; /* Keras' name for it, such as "kernel" or "query/kernel" */
    /** The Python attributes that lead from the layer to the part that holds it, such as
     *  "forward_layer/cell"; empty if the layer holds it itself. */
    const char *holder;
    bool trainable;
    /* The rest comes from the container. */
    int rank, dims[CLIFT_MAX_WEIGHT_RANK];
    size_t count;
    float *values; /* the graph's */
} clift_weight;

typedef enum { CLIFT_PAD_VALID, CLIFT_PAD_SAME, CLIFT_PAD_CAUSAL } clift_pad_mode;

/** What follows a layer's own arithmetic. */
typedef struct {
    enum { CLIFT_THEN_NOTHING, CLIFT_THEN_APPLY, CLIFT_THEN_SOFTMAX, CLIFT_THEN_LOG_SOFTMAX } kind;
    clift_activation function;
} clift_layer_activation;

/** One of the items in x[a, b, c]. Bounds are Python's, and those left out are the widest ints. */
typedef struct {
    enum { CLIFT_INDEX_SLICE, CLIFT_INDEX_ONE, CLIFT_INDEX_NEW_AXIS, CLIFT_INDEX_ELLIPSIS } kind;
    int start, stop, step;
} clift_index;

typedef struct {
    clift_recurrence recurrence;
    int units;
    bool is_cudnn, gives_sequence, gives_states;
} clift_recurrent_settings;

typedef enum {
    CLIFT_MERGE_NONE,
    CLIFT_MERGE_CONCATENATE,
    CLIFT_MERGE_SUM,
    CLIFT_MERGE_PRODUCT,
    CLIFT_MERGE_MEAN
} clift_merge_mode;

typedef struct {
    int heads, key_heads;     /* neighbouring heads may share keys and values */
    int key_size, value_size; /* of one head */
    int window;               /* a query sees only keys that are nearer than this; 0 for all */
    bool causal, gated;
    bool additive; /* scores come from tanh(query + key) */
} clift_attention_settings;

/** A layer's options, checked. Each class uses a few. */
typedef struct {
    clift_layer_activation activation;
    int units, groups, depth_multiplier;
    clift_slide window; /* without its margin, which depends on the input */
    clift_pad_mode padding;
    clift_margin margin;
    int axis;                             /* as Keras counts: 0 is the batch, and -1 the last */
    int second_axis;                      /* 0 if there is none */
    int rank, dims[CLIFT_MAX_LAYER_RANK]; /* batch aside; -1 is unknown, and so is rank 0 */
    clift_python_function function;       /* of a Lambda */
    bool shared_axes[CLIFT_MAX_LAYER_RANK];
    int start, end;
    float epsilon;
    bool rms_scaling, normalises;
    int entries;                            /* of an embedding */
    int output_padding;                     /* -1 if there is none */
    int further_outputs;                    /* after the first */
    clift_recurrent_settings directions[2]; /* only Bidirectional has a second */
    clift_merge_mode merge_mode;
    clift_attention_settings attention;

    /* Of operators. */
    float number; /* the operand that is not a tensor */
    bool number_first, keep_axis, transposed[2];
    clift_index indices[CLIFT_MAX_INDICES];
    int index_count;
} clift_layer_settings;

/** Within a model, tensors are numbered: each call's outputs follow those of the call before. */
typedef struct {
    int *tensors, count;
} clift_operands;

/** Arguments of an attention layer, which may differ between its calls. */
typedef struct {
    bool causal, gives_scores;
} clift_call_flags;

typedef struct {
    int layer;
    clift_operands inputs;
    int first_output, output_count;
    clift_call_flags flags;
} clift_layer_call;

typedef struct clift_layer_class clift_layer_class;

/** A layer or a model. Names point into the config, which must outlive it. */
typedef struct clift_layer {
    const char *name, *class_name;
    char *path;                    /* "outer/inner"; empty for the outermost model */
    const clift_layer_class *kind; /* null for a model */
    bool trainable, called;
    bool keras3;             /* written by Keras 3, not Keras 2 */
    bool is_operator;        /* a function of tensors, whose operands are the options x and y */
    const char *other_dtype; /* as in clift_options */
    bool is_integer;         /* of an input */
    clift_layer_settings settings;
    clift_weight weights[CLIFT_MAX_LAYER_WEIGHTS]; /* in Keras' order */
    int weight_count;

    struct clift_layer *layers; /* in config order; or the one that a TimeDistributed wraps */
    clift_layer_call *calls;
    int layer_count, call_count, tensor_count;
    clift_operands inputs, outputs;
} clift_layer;

#define CLIFT_TRY_ONNX "; export the model to ONNX, as docs/models.md describes"
#define CLIFT_KERAS_1                                                                        \
    "Keras 1 wrote this file, and only Keras 2 and 3 are read; load it in Keras 2.2, which " \
    "converts it, and save it again"

/** Refuses the first layer, in config order, that is not understood. Release `model` either way. */
CLIFT_NODISCARD clift_status clift_architecture_read(json_t *config, clift_layer *model,
                                                     clift_error *err);
void clift_architecture_release(clift_layer *model);

/** Works out the calls, inputs and outputs of a Functional model whose layers have been read. */
CLIFT_NODISCARD clift_status clift_wire_graph(json_t *config, clift_layer *model, clift_error *err);
/** The same for a Sequential model, whose first layer is an InputLayer. */
CLIFT_NODISCARD clift_status clift_wire_chain(clift_layer *model, clift_error *err);

/** Builds the graph, ports and layer list of `network`. Inputs without a fixed length get
 *  `input_length`, and are an error if that is 0. */
CLIFT_NODISCARD clift_status clift_architecture_assemble(clift_layer *model, int input_length,
                                                         clift_network *network, clift_error *err);

/** Counts those of nested layers too. */
int clift_layer_weight_count(const clift_layer *layer);
/** A call that asks for attention scores gives one more. */
int clift_layer_output_count(const clift_layer *layer);

/** Gives `weight` the shape that it has in the file, and room in the network's graph for its
 * values. */
CLIFT_NODISCARD clift_status clift_weight_allocate(clift_weight *weight, int rank,
                                                   const int64_t *dims, clift_network *network,
                                                   clift_error *err);

/** Counts values towards the model's limit. */
CLIFT_NODISCARD clift_status clift_count_weights(clift_network *network, size_t count,
                                                 clift_error *err);

void clift_layer_prefix(const clift_layer *layer, clift_error *err);
/** Puts the layer's name and class before the message, and yields `status`. */
#define clift_layer_wrap(layer, status, err) (clift_layer_prefix((layer), (err)), (status))
/** Writes a message about the layer, and yields CLIFT_EFORMAT. */
#define clift_layer_fail(layer, err, ...) \
    (clift_error_set((err), __VA_ARGS__), clift_layer_wrap((layer), CLIFT_EFORMAT, (err)))

#endif
