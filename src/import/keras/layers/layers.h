/* The Keras layer classes that clift knows. A class is one table entry. */
#ifndef CLIFT_IMPORT_KERAS_LAYERS_LAYERS_H
#define CLIFT_IMPORT_KERAS_LAYERS_LAYERS_H

#include "graph/build.h"
#include "import/keras/architecture.h"
#include "import/keras/options.h"

/** Batch aside, rank 1 is {1, 1, 1, n}, rank 2 is {rows, 1, 1, channels}, and rank 3 has columns
 * too. Within a TimeDistributed, rank 1 may have a row for each step. An empty slice has a zero in
 * its shape, and no value. */
typedef struct {
    clift_value value;
    int rank;
    clift_shape shape;
    bool is_integer; /* in Keras; the graph holds floats */
} clift_layer_tensor;

/** One call of a layer. */
typedef struct {
    clift_graph *graph;
    const clift_layer *layer;
    const clift_layer_tensor *inputs;
    int input_count;
    clift_call_flags flags;
    clift_layer_tensor *further_outputs; /* `build` returns the first, and puts any others here */
} clift_layer_builder;

struct clift_layer_class {
    const char *name;
    /** Fills in the layer's settings and declares its weights. Null if it has no options. */
    void (*read)(clift_options *options, clift_layer *layer);
    /** Appends to the graph, and reports failure through it. */
    clift_layer_tensor (*build)(const clift_layer_builder *builder);
    const char *functions[2]; /* Keras 2's names for an operator */
    const char *arguments[3]; /* the names of its tensor arguments, if it has several */
    bool needs_positions;     /* its inputs have rank 2 */
    bool merges;              /* it takes any number of tensors */
    bool takes_empty;
    bool is_rowwise;  /* it maps vectors to vectors, and can take many at once as rows */
    bool attends;     /* its calls have clift_call_flags */
    bool distributes; /* TimeDistributed, which has no `build` */
};

/* Each ends with an entry that has no name. */
extern const clift_layer_class clift_activation_layers[], clift_attention_layers[],
    clift_indexing_layers[], clift_lambda_layers[], clift_linear_layers[], clift_merging_layers[],
    clift_normalising_layers[], clift_product_layers[], clift_recurrent_layers[],
    clift_shaping_layers[], clift_arithmetic_operators[], clift_indexing_operators[],
    clift_product_operators[];

/** Null for a class that is not supported. */
const clift_layer_class *clift_layer_class_find(const char *name);
/** The same for an operator, by its class in Keras 3 or its function in Keras 2. */
const clift_layer_class *clift_operator_find(const char *name);
bool clift_is_input(const clift_layer *layer);

/** Finds an operator's class, and makes options of its arguments; the first two become x and y. */
CLIFT_NODISCARD clift_status clift_operator_prepare(const json_t *entry, clift_layer *layer,
                                                    clift_error *err);

/* For `read`. */

void clift_declare_weight(clift_layer *layer, const char *role, bool learned);
/** The same for a weight that a part of the layer holds. Those of one part must be adjacent. */
void clift_declare_held_weight(clift_layer *layer, const char *holder, const char *role,
                               bool learned);
clift_layer_activation clift_option_activation(clift_options *options, const char *key,
                                               bool keras3);
/** The option `activation`. */
void clift_read_activation(clift_options *options, clift_layer *layer);
/** Refuses a `data_format` other than channels_last. */
void clift_read_data_format(clift_options *options, clift_layer *layer);
/** The option `axis`, which is the last one by default. */
void clift_read_axis(clift_options *options, clift_layer *layer);
void clift_read_required_axis(clift_options *options, clift_layer *layer);
/** Whether the option is a list of two, which then give the layer's axis and its second axis. */
bool clift_read_axis_pair(clift_options *options, const char *key, clift_layer *layer);
/** `shape` includes the batch, and may be null. */
void clift_read_input_shape(clift_options *options, const json_t *shape, clift_layer *layer);

/* For `build`. */

/** Makes the graph fail, and yields a tensor that must not be used. */
#define clift_builder_fail(builder, ...) \
    ((clift_layer_tensor){.value = clift_graph_fail((builder)->graph, CLIFT_EFORMAT, __VA_ARGS__)})

/** The graph's name for the axis at `place`, which is counted from 0 after the batch. */
static inline clift_axis clift_layer_axis(int rank, int place)
{
    return place == rank - 1 ? CLIFT_CHANNELS : place == 0 ? CLIFT_ROWS : CLIFT_COLUMNS;
}

/** Sizes as Keras shows them, without the batch. Indexing may add more axes than a tensor has. */
typedef struct {
    int rank, sizes[CLIFT_MAX_LAYER_RANK + CLIFT_MAX_INDICES];
} clift_layer_dims;

clift_layer_dims clift_dims_of(clift_layer_tensor x);
clift_shape clift_shape_of_dims(clift_layer_dims dims);
/** Regroups x. Makes the graph fail if `dims` has too few or too many axes. */
clift_layer_tensor clift_builder_reshape(const clift_layer_builder *builder, clift_value x,
                                         clift_layer_dims dims);

clift_layer_tensor clift_build_identity(const clift_layer_builder *builder);
clift_layer_tensor clift_builder_result(const clift_layer_builder *builder, clift_value value,
                                        int rank);
/** The values of a weight; null if the layer has none in that role, or after making the graph fail
 *  because its shape is not `dims`. */
const float *clift_builder_weight(const clift_layer_builder *builder, const char *role, int rank,
                                  const int *dims);
/** The weight in that role, as the file has it; null if the layer has none. */
const clift_weight *clift_find_weight(const clift_layer *layer, const char *role);
/** An axis's place, counted from 0 after the batch. Makes the graph fail if `rank` lacks it. */
int clift_builder_place(const clift_layer_builder *builder, int axis, int rank);
/** The place of the layer's second axis on its first input. It must differ from the first's. */
int clift_builder_second_place(const clift_layer_builder *builder);
/** The layer's axis, on its first input. Makes the graph fail if that has no such axis. */
clift_axis clift_builder_axis(const clift_layer_builder *builder);
/** `x` without the layer's axis, which must have size 1. */
clift_layer_tensor clift_builder_squeeze(const clift_layer_builder *builder, clift_layer_tensor x);
/** `x` with a new axis of size 1 at `place`. */
clift_layer_tensor clift_builder_expand(const clift_layer_builder *builder, clift_layer_tensor x,
                                        int place);
/** x[:, step] */
clift_layer_tensor clift_builder_step(const clift_layer_builder *builder, clift_layer_tensor x,
                                      int step);
clift_layer_tensor clift_builder_reverse(const clift_layer_builder *builder, clift_layer_tensor x,
                                         int place);
/** Applies the layer's activation. */
clift_value clift_builder_activate(const clift_layer_builder *builder, clift_value x);

#endif
