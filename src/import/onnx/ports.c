#include "import/onnx/ports.h"

#include <string.h>

#include "import/bounds.h"
#include "import/onnx/constant.h"
#include "import/onnx/layout.h"
#include "import/onnx/output_axes.h"
#include "import/onnx/symbols.h"

enum {
    MOST_AXES = 4, /* with the samples' */
    BASES = 4,
    FEW_CHANNELS = 16
};

typedef struct {
    const Onnx__Port *port;
    Onnx__Dimension *const *declared;
    onnx_dims dims; /* 0 where a size is open */
} model_input;

static void check_port_rank(onnx_builder *b, const char *kind, const char *name, size_t rank)
{
    onnx_require(b, rank >= 1 && rank <= MOST_AXES,
                 "the %s %.100s has %zu axes; it needs one for the samples, and at most %d more",
                 kind, name, rank, MOST_AXES - 1);
}

static model_input describe_input(onnx_builder *b, const Onnx__Port *port)
{
    const Onnx__TensorType *type = port->type ? port->type->tensor : NULL;
    onnx_require(b, type && type->shape, "the input %.100s is not a tensor with a declared shape",
                 port->name);
    check_port_rank(b, "input", port->name, type->shape->n_dims);
    model_input input = {port, type->shape->dims, {0}};
    for (size_t axis = 0; axis < type->shape->n_dims; axis++)
        onnx_append_dim(b, &input.dims, CLIFT_MAX(input.declared[axis]->size, 0));
    for (const clift_input_shape *given = b->file->input_shapes; given && given->name; given++)
        for (int axis = 1; !strcmp(given->name, port->name) && given->rank == input.dims.rank - 1 &&
                           axis < input.dims.rank;
             axis++)
            if (!input.dims.sizes[axis])
                input.dims.sizes[axis] = CLIFT_MAX(given->shape[axis - 1], 0);
    return input;
}

static bool may_be_dna(const model_input *input)
{
    return input->dims.rank == 3 &&
           (input->dims.sizes[1] == BASES || input->dims.sizes[2] == BASES);
}

static int open_axes(const model_input *input)
{
    int count = 0;
    for (int axis = 1; axis < input->dims.rank; axis++)
        count += !input->dims.sizes[axis];
    return count;
}

/* `input_length` serves an input's only open axis. */
static void close_axes(onnx_builder *b, model_input *input)
{
    const int length = b->file->input_length, count = open_axes(input);
    if (count && b->file->input_shapes)
        b->unshaped_input = input->port->name;
    if (count > 1 || (count && !length && !b->has_dna))
        onnx_fail(
            b, CLIFT_ESHAPE,
            "the input %.100s has no fixed shape; run the model on arrays, which give it one%s",
            input->port->name, count > 1 ? "" : ", or give `input_length`");
    if (count && !length)
        onnx_fail(b, CLIFT_EINVAL,
                  "the input %.100s has no fixed length; give the length of your sequences with "
                  "`input_length`",
                  input->port->name);
    for (int axis = 1; axis < input->dims.rank; axis++) {
        if (input->declared[axis]->size <= 0)
            b->network->input_length = length;
        if (!input->dims.sizes[axis])
            input->dims.sizes[axis] = length;
    }
}

static void choose_batch(onnx_builder *b, const model_input *inputs, int count)
{
    const model_input *fixed = NULL;
    for (const model_input *input = inputs; input < inputs + count; input++) {
        if (!input->dims.sizes[0])
            continue;
        fixed = fixed ? fixed : input;
        onnx_require(b, input->dims.sizes[0] == fixed->dims.sizes[0],
                     "the first axis of every input must be the samples, but %.100s has %lld and "
                     "%.100s has %lld",
                     fixed->port->name, (long long)fixed->dims.sizes[0], input->port->name,
                     (long long)input->dims.sizes[0]);
    }
    b->has_open_batch = !fixed;
    b->batch = fixed ? fixed->dims.sizes[0] : b->is_trial ? 3 : 2;
    onnx_require(b, b->batch <= CLIFT_MAX_ONNX_BATCH, "its batch is fixed at over %d samples",
                 CLIFT_MAX_ONNX_BATCH);
}

/* The answer does not change the outputs. It decides which inputs can be DNA or controls, and the
 * right one saves a copy. */
static bool has_channels_first(const Onnx__Graph *graph, const model_input *input)
{
    const int64_t first = input->dims.sizes[1], last = input->dims.sizes[input->dims.rank - 1];
    if (input->dims.rank < 3 || (may_be_dna(input) && first != last))
        return input->dims.rank == 3 && first == BASES;
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (graph->nodes[i]->n_inputs && !strcmp(graph->nodes[i]->inputs[0], input->port->name) &&
            !strcmp(graph->nodes[i]->op, "Conv"))
            return true;
    return first < last && first <= FEW_CHANNELS;
}

/* @param dims with the channels last. */
static clift_port describe_port(onnx_builder *b, const onnx_dims *dims, onnx_type type)
{
    const int rank = dims->rank - 1;
    return (clift_port){.shape =
                            onnx_shape(b, rank > 1 ? dims->sizes[1] : 1,
                                       rank > 2 ? dims->sizes[2] : 1, rank ? dims->sizes[rank] : 1),
                        .rank = rank,
                        .is_integer = onnx_info(type)->is_integer};
}

static void add_input(onnx_builder *b, const Onnx__Graph *graph, const model_input *input)
{
    const onnx_type type = onnx_known_type(b, input->port->type->tensor->type);
    const bool channels_first = has_channels_first(graph, input);
    const int last = input->dims.rank - 1;
    onnx_dims dims = input->dims;

    onnx_check_activation_type(b, type);
    dims.sizes[0] = b->batch;
    onnx_check_dims(b, &dims);
    if (channels_first) {
        dims = onnx_splice_dims(b, &dims, 1, 2, (onnx_dims){0});
        onnx_append_dim(b, &dims, input->dims.sizes[1]);
    }
    clift_port port = describe_port(b, &dims, type);
    port.index = b->graph->input_count;
    port.channels_first = channels_first;
    clift_graph_name_port(b->graph, &port, input->port->name, 0, port.rank);

    const onnx_tensor x =
        onnx_from_graph(b, clift_graph_add_input(b->graph, port), type, dims, b->batch > 1);
    onnx_symbol *symbol = onnx_new_symbol(b);
    *symbol = (onnx_symbol){true, .tensor = channels_first ? onnx_move_axis(b, x, last, 1) : x};
    onnx_require(b, !onnx_find_symbol(b, port.name), "two inputs are named %.100s", port.name);
    onnx_name_symbol(b, port.name, symbol);
}

/* Older files list their initializers among the inputs. */
void onnx_read_inputs(onnx_builder *b, const Onnx__Graph *graph)
{
    model_input *inputs = onnx_allocate(b, CLIFT_MAX_OPERANDS, sizeof *inputs);
    int count = 0;

    for (size_t i = 0; i < graph->n_inputs; i++) {
        if (onnx_find_symbol(b, graph->inputs[i]->name))
            continue;
        onnx_require(b, count < CLIFT_MAX_OPERANDS,
                     "it has over %d inputs; were its weights left out of the export?",
                     CLIFT_MAX_OPERANDS);
        inputs[count] = describe_input(b, graph->inputs[i]);
        b->has_dna |= may_be_dna(&inputs[count++]);
    }
    onnx_require(b, count, "it has no inputs");
    choose_batch(b, inputs, count);
    for (int i = 0; i < count; i++) {
        close_axes(b, &inputs[i]);
        add_input(b, graph, &inputs[i]);
    }
}

void onnx_add_output(onnx_builder *b, const char *name)
{
    const onnx_symbol *symbol = onnx_symbol_named(b, name);
    const int64_t place = b->batch > 1;
    onnx_tensor x = symbol->tensor;

    onnx_require(b, !symbol->parts, "the output %.100s is a sequence of tensors, and not one",
                 name);
    check_port_rank(b, "output", name, x.dims.rank);
    onnx_require(
        b, x.dims.sizes[0] == b->batch && (onnx_is_constant(&x) || onnx_sample_place(&x) == place),
        "the first axis of the output %.100s is not the samples: for a batch of %lld, its shape is "
        "%s",
        name, (long long)b->batch, onnx_dims_text(&x.dims).text);
    for (int i = 0; i < b->graph->output_count; i++)
        onnx_require(b, strcmp(b->graph->outputs[i].name, name), "two outputs are named %.100s",
                     name);

    onnx_checksum_operand(b, &x);
    const bool channels_first = onnx_has_tracks_first(b, x);
    if (channels_first)
        x = onnx_move_axis(b, x, 1, x.dims.rank - 1);
    clift_port port = describe_port(b, &x.dims, x.type);
    port.index = b->graph->output_count;
    port.channels_first = channels_first;
    port.value = onnx_to_graph(b, x, place, port.shape);
    clift_graph_name_port(b->graph, &port, name, 0, port.rank);
    clift_graph_add_output(b->graph, port);
    onnx_check_graph(b);
}
