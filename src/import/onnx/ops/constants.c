/* Ops whose results are known at load. */
#include <math.h>

#include "import/onnx/algebra.h"
#include "import/onnx/stored.h"

static onnx_tensor constant(onnx_builder *b)
{
    const Onnx__Attribute *value;
    if ((value = onnx_attribute(b, "value", ONNX_TENSOR)))
        return onnx_read_stored(b, value->tensor);
    if ((value = onnx_attribute(b, "value_int", ONNX_INTEGER)))
        return onnx_filled(b, ONNX_INT64, (onnx_dims){0}, (double)value->integer);
    if ((value = onnx_attribute(b, "value_ints", ONNX_INTEGERS)))
        return onnx_integer_list(b, value->integers, (int64_t)value->n_integers);
    if ((value = onnx_attribute(b, "value_float", ONNX_NUMBER)))
        return onnx_scalar(b, value->number);
    value = onnx_attribute(b, "value_floats", ONNX_NUMBERS);
    onnx_require(b, value, "it has no value");
    onnx_tensor list = onnx_row_major(b, ONNX_FLOAT, ONNX_DIMS((int64_t)value->n_numbers), 0);
    list.storage = ONNX_FLOATS;
    list.data = value->numbers;
    return list;
}

static onnx_tensor constant_of_shape(onnx_builder *b)
{
    const Onnx__Attribute *value = onnx_attribute(b, "value", ONNX_TENSOR);
    const onnx_tensor cell = value ? onnx_read_stored(b, value->tensor) : onnx_scalar(b, 0);
    return onnx_broadcast(b, onnx_reshape(b, cell, (onnx_dims){0}),
                          onnx_list_dims(b, onnx_list_input(b, 0, "sizes")));
}

static onnx_tensor shape(onnx_builder *b)
{
    const onnx_dims dims = onnx_input(b, 0).dims;
    int64_t ends[] = {onnx_integer(b, "start", 0), onnx_integer(b, "end", dims.rank)};
    for (int i = 0; i < 2; i++)
        ends[i] = CLIFT_MAX(0, CLIFT_MIN(ends[i] + (ends[i] < 0 ? dims.rank : 0), dims.rank));
    return onnx_integer_list(b, dims.sizes + ends[0], CLIFT_MAX(0, ends[1] - ends[0]));
}

static onnx_tensor size(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return onnx_filled(b, ONNX_INT64, (onnx_dims){0}, (double)onnx_size(&x));
}

static onnx_tensor range(onnx_builder *b)
{
    const double start = onnx_number_input(b, 0, "start", NAN),
                 step = onnx_number_input(b, 2, "step", NAN);
    const double count = ceil((onnx_number_input(b, 1, "limit", NAN) - start) / step);
    onnx_require(b, count <= CLIFT_MAX_CELLS, "the range is too long");
    const onnx_tensor x =
        onnx_new_constant(b, onnx_input(b, 0).type, ONNX_DIMS((int64_t)fmax(count, 0)));
    onnx_cursor to = onnx_cursor_of(&x);
    for (int i = 0; i < onnx_size(&x); i++)
        onnx_put(&to, onnx_convert(start + i * step, x.type));
    return x;
}

static onnx_tensor eye_like(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const int64_t shift = onnx_integer(b, "k", 0);
    onnx_require(b, x.dims.rank == 2, "its input must be a matrix");
    const onnx_tensor eye =
        onnx_new_constant(b, onnx_known_type(b, onnx_integer(b, "dtype", x.type)), x.dims);
    onnx_cursor to = onnx_cursor_of(&eye);
    for (int64_t cell = 0; cell < onnx_size(&x); cell++)
        onnx_put(&to, cell % x.dims.sizes[1] - cell / x.dims.sizes[1] == shift);
    return eye;
}

const onnx_op onnx_constant_ops[] = {
    {"Constant", constant, .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, .attributes = "value"},
    {"EyeLike", eye_like, .attributes = "dtype k"},
    {"Range", range, .attributes = "stash_type"},
    {"Shape", shape, .attributes = "start end"},
    {"Size", .build = size},
    {0},
};
