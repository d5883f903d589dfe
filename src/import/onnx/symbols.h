/* The file's named values. */
#ifndef CLIFT_IMPORT_ONNX_SYMBOLS_H
#define CLIFT_IMPORT_ONNX_SYMBOLS_H

#include "import/onnx/tensor.h"

struct onnx_symbol {
    bool is_known; /* not if its node, or one before that, was refused */
    onnx_tensor tensor;
    const onnx_tensor *parts; /* if it is a sequence, which holds these parts of `tensor` */
    int part_count;
    const Onnx__Node *node; /* that gave it; null for an input or an initializer */
    onnx_symbol **inputs;   /* that node's */
    size_t parameters; /* the stored weights behind a constant, until a layer has counted them */
};

onnx_symbol *onnx_new_symbol(onnx_builder *b);
/** The name replaces any earlier one, as it may in a branch. */
void onnx_name_symbol(onnx_builder *b, const char *name, onnx_symbol *symbol);
/** Null if nothing has that name. */
onnx_symbol *onnx_find_symbol(const onnx_builder *b, const char *name);
/** The same, but then it fails. */
onnx_symbol *onnx_symbol_named(onnx_builder *b, const char *name);

#endif
