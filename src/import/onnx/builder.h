/* The state of an import, and its failures.
 *
 * A failure does not return: it jumps back to the start of the node or port being read. The builder
 * and the graph own all memory, so nothing leaks. */
#ifndef CLIFT_IMPORT_ONNX_BUILDER_H
#define CLIFT_IMPORT_ONNX_BUILDER_H

#include <setjmp.h>
#include <string.h>

#include "graph/build.h"
#include "import/importer.h"
#include "onnx.pb-c.h"

typedef struct onnx_symbol onnx_symbol;

/** A tensor that was read from a file. The graph takes its memory over if it can use it as it is.
 */
typedef struct onnx_block {
    struct onnx_block *next;
    clift_allocations memory;
} onnx_block;

typedef struct {
    const clift_model_path *file;
    clift_network *network;
    int opset;
    /** How many samples the graph is read for: the file's fixed batch, or else two. */
    int64_t batch;
    bool has_open_batch, has_dna;
    const char *unshaped_input; /* one with open axes that `input_shapes` lacks, or null */
    bool is_trial; /* a second reading, with another batch, whose graph is thrown away */
    uint32_t operand_checksum; /* of the constant floats that nodes compute with */

    json_t *numbers;      /* of the symbols, by name; see symbols.h */
    json_t *initializers; /* the same, before the inputs were read */
    json_t *compared;     /* names; see ties.h */
    onnx_symbol **symbols;
    int symbol_count;

    size_t node_count;
    struct onnx_refusal *refusals;
    Onnx__Graph **branches; /* of Ifs, which constants may point into */
    int branch_count, depth;

    const Onnx__Node *node; /* the one being read */
    const struct onnx_op *op;
    onnx_symbol **inputs, **outputs; /* null for any that it leaves out */
    clift_graph *graph;              /* the network's, or a scratch one for a node of constants */

    clift_allocations memory; /* lasts until the import ends */
    onnx_block *blocks;
    double stored_values, computed_values;
    double file_bytes, bytes_read; /* of the files that blocks are read from */
    bool has_read_own_file;

    jmp_buf *on_failure;
    clift_status status;
    clift_error error;
} onnx_builder;

static inline bool onnx_is_standard(const char *domain)
{
    return !*domain || strcmp(domain, "ai.onnx") == 0;
}

/** A node without a name goes by its first output's. */
static inline const char *onnx_node_name(const Onnx__Node *node)
{
    return *node->name ? node->name : node->outputs[0];
}

/** Calls `work`, and gives the status with which it failed. The message is in b->error. */
clift_status onnx_attempt(onnx_builder *b, void (*work)(onnx_builder *b, const void *argument),
                          const void *argument);

CLIFT_PRINTF(3)
_Noreturn void onnx_fail(onnx_builder *b, clift_status status, const char *format, ...);
#define onnx_refuse(b, ...) onnx_fail((b), CLIFT_EFORMAT, __VA_ARGS__)
#define onnx_require(b, condition, ...) ((condition) ? (void)0 : onnx_refuse((b), __VA_ARGS__))

/** Fails unless `status` is CLIFT_OK, with the message that is in b->error. */
void onnx_check(onnx_builder *b, clift_status status);
/** Fails if the graph has. */
void onnx_check_graph(onnx_builder *b);

/** Counts values against the limit on what an import may compute. */
void onnx_charge(onnx_builder *b, double values);
/** Zeroed, and charged for. */
void *onnx_allocate(onnx_builder *b, int64_t count, size_t size);

#endif
