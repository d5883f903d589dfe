#include "import/onnx/node.h"

#include <string.h>

#include "import/bounds.h"
#include "import/onnx/symbols.h"

/* The place after `word` in a list that `separator` parts, or null. */
static const char *find_word(const char *list, const char *word, char separator)
{
    const size_t length = strlen(word);
    for (const char *at = list;; at++) {
        if (strncmp(at, word, length) == 0 && length == strcspn(at, " =|"))
            return at + length;
        if (!(at = strchr(at, separator)))
            return NULL;
    }
}

void onnx_check_attributes(onnx_builder *b)
{
    for (size_t i = 0; i < b->node->n_attributes; i++) {
        const Onnx__Attribute *attribute = b->node->attributes[i];
        const char *rest =
            b->op->attributes ? find_word(b->op->attributes, attribute->name, ' ') : NULL;
        onnx_require(b, rest, "its attribute %.40s is not supported", attribute->name);
        if (strcmp(attribute->name, "kernel_shape") == 0)
            onnx_require(b, attribute->n_integers <= 2, "windows of over 2 axes are not supported");
        if (*rest++ != '=')
            continue;
        const clift_name_buffer allowed = clift_named("%.*s", (int)strcspn(rest, " "), rest);
        const clift_name_buffer value = attribute->type == ONNX_TEXT
                                            ? clift_named("%.40s", attribute->text)
                                            : clift_named("%lld", (long long)attribute->integer);
        onnx_require(b, find_word(allowed.text, value.text, '|'),
                     "its %s is %s, and only %s is supported", attribute->name, value.text,
                     allowed.text);
    }
}

bool onnx_has_input(const onnx_builder *b, int number)
{
    return (size_t)number < b->node->n_inputs && b->inputs[number] &&
           onnx_size(&b->inputs[number]->tensor);
}

onnx_tensor onnx_input(onnx_builder *b, int number)
{
    onnx_require(b, (size_t)number < b->node->n_inputs && b->inputs[number],
                 "it lacks input number %d", number + 1);
    onnx_require(b, !b->inputs[number]->parts, "it is not supported on sequences");
    return b->inputs[number]->tensor;
}

onnx_tensor onnx_constant_input(onnx_builder *b, int number, const char *what)
{
    const onnx_tensor x = onnx_input(b, number);
    onnx_require(b, onnx_is_constant(&x), "its %s must not depend on the inputs' values", what);
    return x;
}

double onnx_number_input(onnx_builder *b, int number, const char *what, double otherwise)
{
    if (!onnx_has_input(b, number))
        return otherwise;
    const onnx_tensor x = onnx_constant_input(b, number, what);
    onnx_require(b, onnx_size(&x) == 1, "its %s must be one value", what);
    return onnx_next(&(onnx_cursor){&x, .at = x.offset});
}

bool onnx_wants_output(const onnx_builder *b, int number)
{
    return (size_t)number < b->node->n_outputs && b->outputs[number];
}

void onnx_set_output(onnx_builder *b, int number, onnx_tensor x)
{
    if (!onnx_wants_output(b, number))
        return;
    b->outputs[number]->tensor = x;
    b->outputs[number]->is_known = true;
}

onnx_list onnx_list_input(onnx_builder *b, int number, const char *what)
{
    const onnx_tensor x = onnx_constant_input(b, number, what);
    const int64_t count = onnx_size(&x);
    onnx_require(b, count <= CLIFT_MAX_ONNX_OPERANDS, "it has too many %s", what);
    int64_t *values = onnx_allocate(b, count, sizeof *values);
    onnx_cursor from = onnx_cursor_of(&x);
    for (int i = 0; i < count; i++)
        values[i] = onnx_next_integer(&from);
    return (onnx_list){values, (int)count};
}

onnx_list onnx_list_operand(onnx_builder *b, int number, const char *name)
{
    return onnx_has_input(b, number) ? onnx_list_input(b, number, name) : onnx_integers(b, name);
}

unsigned onnx_axis_bits(onnx_builder *b, onnx_list axes, int rank)
{
    unsigned bits = 0;
    onnx_require(b, rank <= ONNX_MAX_RANK, "it needs over %d axes", ONNX_MAX_RANK);
    for (int i = 0; i < axes.count; i++) {
        const unsigned bit = 1U << onnx_axis(b, axes.values[i], rank);
        onnx_require(b, !(bits & bit), "it names an axis twice");
        bits |= bit;
    }
    return bits;
}

onnx_dims onnx_list_dims(onnx_builder *b, onnx_list list)
{
    onnx_dims dims = {0};
    for (int i = 0; i < list.count; i++)
        onnx_append_dim(b, &dims, list.values[i]);
    return dims;
}

const Onnx__Attribute *onnx_attribute(onnx_builder *b, const char *name, onnx_attribute_type type)
{
    for (size_t i = 0; i < b->node->n_attributes; i++) {
        const Onnx__Attribute *attribute = b->node->attributes[i];
        if (strcmp(attribute->name, name) != 0)
            continue;
        onnx_require(b, attribute->type == (int)type && (type != ONNX_TENSOR || attribute->tensor),
                     "its attribute %s has the wrong type", name);
        return attribute;
    }
    return NULL;
}

/* No size, axis or step is larger, and so sums and products of a few cannot overflow. */
static int64_t checked(onnx_builder *b, const char *name, int64_t value)
{
    onnx_require(b, value >= -CLIFT_MAX_CELLS && value <= CLIFT_MAX_CELLS,
                 "its %s of %lld is too large", name, (long long)value);
    return value;
}

int64_t onnx_integer(onnx_builder *b, const char *name, int64_t otherwise)
{
    const Onnx__Attribute *attribute = onnx_attribute(b, name, ONNX_INTEGER);
    return attribute ? checked(b, name, attribute->integer) : otherwise;
}

float onnx_number(onnx_builder *b, const char *name, float otherwise)
{
    const Onnx__Attribute *attribute = onnx_attribute(b, name, ONNX_NUMBER);
    return attribute ? attribute->number : otherwise;
}

const char *onnx_text(onnx_builder *b, const char *name, const char *otherwise)
{
    const Onnx__Attribute *attribute = onnx_attribute(b, name, ONNX_TEXT);
    return attribute ? attribute->text : otherwise;
}

bool onnx_text_is(onnx_builder *b, const char *name, const char *text)
{
    return strcmp(onnx_text(b, name, ""), text) == 0;
}

int onnx_choice(onnx_builder *b, const char *name)
{
    const Onnx__Attribute *attribute = onnx_attribute(b, name, ONNX_TEXT);
    if (!attribute)
        return 0;
    const char *values = find_word(b->op->attributes, name, ' ') + 1,
               *end = find_word(values, attribute->text, '|');
    int place = 0;
    for (; end && values < end; values++)
        place += *values == '|';
    return place;
}

onnx_list onnx_integers(onnx_builder *b, const char *name)
{
    const Onnx__Attribute *attribute = onnx_attribute(b, name, ONNX_INTEGERS);
    for (size_t i = 0; attribute && i < attribute->n_integers; i++)
        checked(b, name, attribute->integers[i]);
    return attribute ? (onnx_list){attribute->integers, (int)attribute->n_integers}
                     : (onnx_list){0};
}
