#include "import/onnx/types.h"

#include <math.h>

#include "base/half.h"

static const onnx_type_info TYPES[] = {
    [ONNX_FLOAT] = {"float32", 4, false, true},   [ONNX_DOUBLE] = {"float64", 8, false, true},
    [ONNX_FLOAT16] = {"float16", 2, false, true}, [ONNX_BFLOAT16] = {"bfloat16", 2, false, true},
    [ONNX_INT8] = {"int8", 1, true, true},        [ONNX_UINT8] = {"uint8", 1, true, false},
    [ONNX_INT16] = {"int16", 2, true, true},      [ONNX_UINT16] = {"uint16", 2, true, false},
    [ONNX_INT32] = {"int32", 4, true, true},      [ONNX_UINT32] = {"uint32", 4, true, false},
    [ONNX_INT64] = {"int64", 8, true, true},      [ONNX_UINT64] = {"uint64", 8, true, false},
    [ONNX_BOOL] = {"bool", 1, true, false},
};

onnx_type onnx_known_type(onnx_builder *b, int64_t number)
{
    onnx_require(b, number > 0 && number < (int64_t)CLIFT_COUNT(TYPES) && TYPES[number].name,
                 "it has ONNX's element type %lld; only floats of 16 to 64 bits, integers and "
                 "booleans are supported",
                 (long long)number);
    return (onnx_type)number;
}

const onnx_type_info *onnx_info(onnx_type type)
{
    return &TYPES[type];
}

static double round_to_bfloat16(double value)
{
    enum { SIGNIFICANT_BITS = 8 };
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return (float)ldexp(nearbyint(ldexp(fraction, SIGNIFICANT_BITS)), exponent - SIGNIFICANT_BITS);
}

/* A double holds INT64_MAX as 2^63, so the widest integers do not wrap round. */
static double wrap_integer(double value, const onnx_type_info *type)
{
    const double range = ldexp(1, 8 * type->bytes), lowest = type->is_signed ? -range / 2 : 0;
    value = trunc(value);
    return type->bytes == 8 && type->is_signed ? value
                                               : value - range * floor((value - lowest) / range);
}

double onnx_convert(double value, onnx_type type)
{
    float single = (float)value;
    uint16_t half;
    switch (type) {
    case ONNX_FLOAT:
        return single;
    case ONNX_DOUBLE:
        return value;
    case ONNX_FLOAT16:
        clift_halves_from_floats(&single, 1, &half);
        clift_floats_from_halves(&half, 1, &single);
        return single;
    case ONNX_BFLOAT16:
        return round_to_bfloat16(value);
    case ONNX_BOOL:
        return value != 0;
    default:
        return wrap_integer(value, &TYPES[type]);
    }
}

void onnx_check_activation_type(onnx_builder *b, onnx_type type)
{
    onnx_require(b, type != ONNX_FLOAT16 && type != ONNX_BFLOAT16,
                 "it computes in %s; export the model in float32", TYPES[type].name);
    if (type == ONNX_DOUBLE)
        b->network->other_dtype = TYPES[type].name;
}
