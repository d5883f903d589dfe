/* What an op is, and how it reads its node. */
#ifndef CLIFT_IMPORT_ONNX_NODE_H
#define CLIFT_IMPORT_ONNX_NODE_H

#include "import/onnx/constant.h"
#include "import/onnx/layout.h"

typedef struct onnx_op {
    const char *name;
    /** Gives the first output. If all inputs are constants, the result becomes one too. */
    onnx_tensor (*build)(onnx_builder *b);
    /** Those that it understands, parted by spaces; any other is refused, and so never ignored.
     *  "mode=a|b" allows only those values. */
    const char *attributes;
    /** For an elementwise op on constants. If there is no `build`, it runs only on those. */
    onnx_function *fold;
    int variant; /* for a `build` that serves several ops */
} onnx_op;

/* Each list ends with a null name. */
extern const onnx_op onnx_activation_ops[], onnx_arithmetic_ops[], onnx_attention_ops[],
    onnx_constant_ops[], onnx_einsum_ops[], onnx_indexing_ops[], onnx_joining_ops[],
    onnx_normalising_ops[], onnx_product_ops[], onnx_recurrent_ops[], onnx_reducing_ops[],
    onnx_resizing_ops[], onnx_shaping_ops[], onnx_splitting_ops[], onnx_window_ops[];

/** Applies the op's `fold` to its inputs. */
onnx_tensor onnx_fold(onnx_builder *b);

/** Fails if the node has an attribute, or a value of one, that its op does not list. */
void onnx_check_attributes(onnx_builder *b);

/** An empty tensor counts as left out. */
bool onnx_has_input(const onnx_builder *b, int number);
onnx_tensor onnx_input(onnx_builder *b, int number);
/** @param what the input is to the op, such as "weights". */
onnx_tensor onnx_constant_input(onnx_builder *b, int number, const char *what);
/** The one value of a constant input, or `otherwise` if it is left out. */
double onnx_number_input(onnx_builder *b, int number, const char *what, double otherwise);

bool onnx_wants_output(const onnx_builder *b, int number);
/** It does nothing if the node leaves that output out. */
void onnx_set_output(onnx_builder *b, int number, onnx_tensor x);

typedef struct {
    const int64_t *values;
    int count;
} onnx_list;

onnx_list onnx_list_input(onnx_builder *b, int number, const char *what);
/** Many lists were attributes in early opsets, and are now inputs. It is empty if it is neither. */
onnx_list onnx_list_operand(onnx_builder *b, int number, const char *name);
/** A bit for each axis in the list. */
unsigned onnx_axis_bits(onnx_builder *b, onnx_list axes, int rank);
onnx_dims onnx_list_dims(onnx_builder *b, onnx_list list);

typedef enum {
    ONNX_NUMBER = 1,
    ONNX_INTEGER,
    ONNX_TEXT,
    ONNX_TENSOR,
    ONNX_GRAPH,
    ONNX_NUMBERS,
    ONNX_INTEGERS,
    ONNX_TEXTS
} onnx_attribute_type;

/** Null if the node lacks it. */
const Onnx__Attribute *onnx_attribute(onnx_builder *b, const char *name, onnx_attribute_type type);
int64_t onnx_integer(onnx_builder *b, const char *name, int64_t otherwise);
float onnx_number(onnx_builder *b, const char *name, float otherwise);
const char *onnx_text(onnx_builder *b, const char *name, const char *otherwise);
bool onnx_text_is(onnx_builder *b, const char *name, const char *text);
/** The place of a text attribute's value among those that its op lists, or 0 if the node lacks it.
 */
int onnx_choice(onnx_builder *b, const char *name);
/** It is empty if the node lacks it. */
onnx_list onnx_integers(onnx_builder *b, const char *name);

#endif
