/* ONNX's element types, by its own numbers. The graph holds them all as floats. */
#ifndef CLIFT_IMPORT_ONNX_TYPES_H
#define CLIFT_IMPORT_ONNX_TYPES_H

#include "import/onnx/builder.h"

typedef enum {
    ONNX_FLOAT = 1,
    ONNX_UINT8,
    ONNX_INT8,
    ONNX_UINT16,
    ONNX_INT16,
    ONNX_INT32,
    ONNX_INT64,
    ONNX_BOOL = 9,
    ONNX_FLOAT16,
    ONNX_DOUBLE,
    ONNX_UINT32,
    ONNX_UINT64,
    ONNX_BFLOAT16 = 16
} onnx_type;

typedef struct {
    const char *name;
    int bytes;
    bool is_integer, is_signed; /* a boolean counts as an integer */
} onnx_type_info;

/** Fails for a type that is not in the list above. */
onnx_type onnx_known_type(onnx_builder *b, int64_t number);
const onnx_type_info *onnx_info(onnx_type type);

/** What a value becomes when it is stored as `type`. */
double onnx_convert(double value, onnx_type type);

/** Fails for the types whose rounding the graph would not reproduce. */
void onnx_check_activation_type(onnx_builder *b, onnx_type type);

#endif
