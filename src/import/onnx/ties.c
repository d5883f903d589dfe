#include "import/onnx/ties.h"

#include <fnmatch.h>

#include "import/onnx/types.h"

static bool is_among(const char *op, const char *pattern)
{
    return fnmatch(pattern, op, FNM_EXTMATCH) == 0;
}

static bool casts_to_integer(const Onnx__Node *node)
{
    for (size_t i = 0; strcmp(node->op, "Cast") == 0 && i < node->n_attributes; i++)
        if (strcmp(node->attributes[i]->name, "to") == 0)
            return node->attributes[i]->integer != ONNX_FLOAT;
    return false;
}

static bool has_compared_output(const onnx_builder *b, const Onnx__Node *node)
{
    for (size_t i = 0; i < node->n_outputs; i++)
        if (json_object_get(b->compared, node->outputs[i]))
            return true;
    return false;
}

void onnx_find_compared(onnx_builder *b, const Onnx__Graph *graph)
{
    for (size_t n = graph->n_nodes; n-- > 0;) {
        const Onnx__Node *node = graph->nodes[n];
        const bool compares = is_among(node->op, "@(Equal|Greater*|Less*|Floor|Ceil|Sign|Arg*)") ||
                              casts_to_integer(node);
        if (!compares && (!has_compared_output(b, node) ||
                          is_among(node->op, "@(Shape|Size|Conv*|Gemm|MatMul|Einsum)")))
            continue;
        for (size_t i = 0; i < node->n_inputs; i++)
            if (json_object_set_new_nocheck(b->compared, node->inputs[i], json_true()))
                onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    }
}

bool onnx_is_compared(const onnx_builder *b)
{
    return has_compared_output(b, b->node);
}
