/* ONNX files. docs/onnx.md says what is supported, and tensor.h how it is done. */
#include <stdlib.h>

#include "graph/passes.h"
#include "import/bounds.h"
#include "import/onnx/model_message.h"
#include "import/onnx/ports.h"
#include "import/onnx/refusals.h"
#include "import/onnx/symbols.h"
#include "import/onnx/walk.h"

enum { OLDEST_OPSET = 11, NEWEST_OPSET = 29 };

/* The format has no magic number. Writers begin with its version, and then a string or the graph.
 */
static bool recognise(const clift_model_path *model, clift_finder *finder)
{
    (void)finder;
    const char *head = model->head, *suffix = strrchr(model->path, '.');
    if (head[0] != '\x08' || head[1] < 1)
        return false;
    return (suffix && strcmp(suffix, ".onnx") == 0) ||
           (head[1] >= 3 && head[1] < ' ' && head[2] &&
            strchr("\x12\x1a\x22\x28\x32\x3a", head[2]));
}

static void read_opset(onnx_builder *b, const Onnx__Model *model)
{
    int64_t opset = NEWEST_OPSET; /* if it has only ops of other domains, they are listed */
    for (size_t i = 0; i < model->n_opsets; i++)
        if (onnx_is_standard(model->opsets[i]->domain))
            opset = model->opsets[i]->version;
    onnx_require(b, opset >= OLDEST_OPSET && opset <= NEWEST_OPSET,
                 "it has opset %lld, and only %d to %d are supported; export it with one of those",
                 (long long)opset, OLDEST_OPSET, NEWEST_OPSET);
    b->opset = (int)opset;
}

/* Inputs stay even if nothing reads them, since they are numbered by their nodes. */
static void drop_unread_nodes(clift_graph *graph)
{
    const int outputs = graph->output_count;
    for (int i = 0; i < graph->input_count; i++)
        clift_build_output(graph, graph->inputs[i].value);
    clift_prune(graph);
    graph->output_count = outputs;
}

static void read_initializers(onnx_builder *b, const void *graph)
{
    onnx_read_initializers(b, graph);
}

static void read_inputs(onnx_builder *b, const void *graph)
{
    onnx_read_inputs(b, graph);
}

/* Nobody should be asked for a length or a data file, and only then hear that an op is unknown. */
static void read_or_list_ops(onnx_builder *b, void (*read)(onnx_builder *, const void *),
                             const Onnx__Graph *graph)
{
    const clift_status status = onnx_attempt(b, read, graph);
    if (status)
        onnx_note_unknown_ops(b, graph);
    if (b->refusals)
        onnx_report_refusals(b);
    onnx_check(b, status);
}

/* A refused node does no harm if no output depends on it. */
static void read_graph(onnx_builder *b, const void *message)
{
    const Onnx__Graph *graph = message;
    read_or_list_ops(b, read_inputs, graph);
    onnx_read_nodes(b, graph);
    for (size_t i = 0; i < graph->n_outputs; i++)
        if (!onnx_symbol_named(b, graph->outputs[i]->name)->is_known)
            onnx_report_refusals(b);
    for (size_t i = 0; i < graph->n_outputs; i++)
        onnx_add_output(b, graph->outputs[i]->name);
}

/* A model may depend on the size of its batch, as x / len(x) and x[:2] do. Reading it again, for
 * another size, shows that. */
static void try_another_batch(onnx_builder *b, const Onnx__Graph *graph)
{
    clift_network *own = b->network, trial = {0};
    const uint32_t checksum = b->operand_checksum;

    json_object_clear(b->numbers);
    if (json_object_update(b->numbers, b->initializers))
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    b->is_trial = true;
    b->network = &trial;
    b->graph = &trial.graph;
    b->refusals = NULL;
    b->operand_checksum = 0;
    b->node_count = 0;
    b->computed_values = 0;
    const clift_status status = onnx_attempt(b, read_graph, graph);
    clift_network_release(&trial);
    b->network = own;
    b->graph = &own->graph;
    if (status)
        onnx_check(b, clift_wrap(&b->error, status, "its batch is open, but cannot be %lld",
                                 (long long)b->batch));
    onnx_require(b, b->operand_checksum == checksum,
                 "its results depend on the number of samples in a batch");
}

static void build(onnx_builder *b, const void *model)
{
    const Onnx__Graph *graph = ((const Onnx__Model *)model)->graph;
    read_opset(b, model);
    onnx_require(b, graph->n_outputs >= 1 && graph->n_outputs <= CLIFT_MAX_OPERANDS,
                 "it must have 1 to %d outputs", CLIFT_MAX_OPERANDS);
    read_or_list_ops(b, read_initializers, graph);
    if (json_object_update(b->initializers, b->numbers))
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    read_graph(b, graph);
    drop_unread_nodes(b->graph);
    onnx_check_graph(b);
    if (b->has_open_batch)
        try_another_batch(b, graph);
}

static clift_status import(const clift_model_path *path, const clift_model_options *options,
                           clift_network *network, clift_error *err)
{
    (void)options;
    Onnx__Model *model = NULL;
    onnx_builder b = {path,
                      network,
                      .numbers = json_object(),
                      .initializers = json_object(),
                      .compared = json_object(),
                      .graph = &network->graph};
    clift_status status = b.numbers && b.initializers && b.compared
                              ? clift_network_add_file(network, path->spool, path->path, err)
                              : clift_out_of_memory(err);

    network->format = "ONNX";
    if (!status && !(status = onnx_unpack_model(path, &model, err)) &&
        (status = onnx_attempt(&b, build, model)))
        *err = b.error;
    if (status && b.unshaped_input)
        clift_error_prefix(err, "no usable array gives the input %.100s its shape",
                           b.unshaped_input);
    while (b.branch_count)
        onnx__graph__free_unpacked(b.branches[--b.branch_count], NULL);
    onnx__model__free_unpacked(model, NULL);
    for (onnx_block *block = b.blocks; block; block = block->next)
        clift_allocations_release(&block->memory);
    clift_allocations_release(&b.memory);
    free(b.branches);
    free(b.symbols);
    json_decref(b.numbers);
    json_decref(b.initializers);
    json_decref(b.compared);
    return status;
}

const clift_importer clift_onnx_importer = {"an ONNX file", recognise, import};
