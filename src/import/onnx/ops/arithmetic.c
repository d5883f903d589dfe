/* Arithmetic, comparisons, logic and casts. Constants are folded in double precision, since they
 * may be sizes and indices. */
#include <float.h>
#include <math.h>

#include "import/onnx/algebra.h"

static onnx_tensor as_type(onnx_tensor x, onnx_type type)
{
    x.type = type;
    return x;
}

/* Floats do not wrap round as narrow integers do. */
static onnx_tensor number(onnx_builder *b, int input)
{
    const onnx_tensor x = onnx_input(b, input);
    const onnx_type_info *type = onnx_info(x.type);
    onnx_require(b, onnx_is_constant(&x) || (type->is_signed && type->bytes >= 4),
                 "arithmetic on %s is not supported; cast to float32 first", type->name);
    return x;
}

static onnx_tensor real_number(onnx_builder *b, int input)
{
    const onnx_tensor x = onnx_input(b, input);
    onnx_require(b, !onnx_info(x.type)->is_integer,
                 "on integers, it must not depend on the inputs' values");
    return x;
}

static onnx_tensor step(onnx_builder *b, onnx_tensor x)
{
    return as_type(onnx_step(b, x), ONNX_BOOL);
}

static onnx_tensor is_nonzero(onnx_builder *b, onnx_tensor x)
{
    return step(b, onnx_absolute(b, x));
}

static onnx_tensor negation(onnx_builder *b, onnx_tensor x)
{
    return as_type(onnx_subtract(b, onnx_scalar(b, 1), x), ONNX_BOOL);
}

/* Halved, so that the infinities can become the largest floats, and be subtracted. */
static onnx_tensor halve_and_clip(onnx_builder *b, onnx_tensor x)
{
    const onnx_tensor half = onnx_multiply(b, onnx_scalar(b, 0.5), x);
    return onnx_activate(b, half, (clift_activation){CLIFT_CLIP, 0, -FLT_MAX, FLT_MAX});
}

/* The variants of a comparison: for which signs of the inputs' difference it holds. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static onnx_tensor compare(onnx_builder *b)
{
    const int signs = b->op->variant, strict = signs & EQUAL ? ~signs & (BELOW | ABOVE) : signs;
    const onnx_tensor x = onnx_input(b, 0), y = onnx_input(b, 1);
    const bool is_real = !onnx_info(x.type)->is_integer;
    onnx_tensor difference = is_real ? halve_and_clip(b, x) : x;

    difference = onnx_subtract(b, difference, is_real ? halve_and_clip(b, y) : y);
    const onnx_tensor differs = step(b, strict == ABOVE   ? difference
                                        : strict == BELOW ? onnx_scale(b, difference, -1)
                                                          : onnx_absolute(b, difference));
    const onnx_tensor holds = signs & EQUAL ? negation(b, differs) : differs;
    return is_real
               ? as_type(onnx_select(b, onnx_find_nans(b, difference), onnx_scalar(b, 0), holds),
                         ONNX_BOOL)
               : holds;
}

/* @param combine is applied to each input in turn. */
static onnx_tensor of_all(onnx_builder *b,
                          onnx_tensor (*combine)(onnx_builder *, onnx_tensor, onnx_tensor))
{
    onnx_tensor x = onnx_input(b, 0);
    for (int i = 1; i < (int)b->node->n_inputs; i++)
        x = combine(b, x, onnx_input(b, i));
    return x;
}

static onnx_tensor add(onnx_builder *b)
{
    return onnx_add(b, number(b, 0), number(b, 1));
}

static onnx_tensor subtract(onnx_builder *b)
{
    return onnx_subtract(b, number(b, 0), number(b, 1));
}

static onnx_tensor multiply(onnx_builder *b)
{
    return onnx_multiply(b, number(b, 0), number(b, 1));
}

static onnx_tensor divide(onnx_builder *b)
{
    return onnx_divide(b, real_number(b, 0), onnx_input(b, 1));
}

static onnx_tensor negate(onnx_builder *b)
{
    return onnx_scale(b, number(b, 0), -1);
}

static onnx_tensor sum(onnx_builder *b)
{
    return of_all(b, onnx_add);
}

static onnx_tensor mean(onnx_builder *b)
{
    return onnx_divide(b, sum(b), onnx_scalar(b, (double)b->node->n_inputs));
}

static onnx_tensor power(onnx_builder *b)
{
    const onnx_tensor x = real_number(b, 0), y = onnx_input(b, 1);
    const onnx_dims dims = onnx_common_dims(b, x.dims, y.dims);
    double value;
    if (onnx_is_uniform(b, &y, &value))
        return onnx_broadcast(b, onnx_power(b, x, (float)value), dims);
    onnx_require(b, onnx_is_uniform(b, &x, &value) && value > 0,
                 "its exponent, or else a positive base, must be one constant");
    return as_type(onnx_broadcast(b,
                                  onnx_activate(b, onnx_scale(b, y, log(value)),
                                                (clift_activation){.kind = CLIFT_EXP}),
                                  dims),
                   x.type);
}

static onnx_tensor extreme(onnx_builder *b, onnx_tensor x, onnx_tensor y, bool largest)
{
    double limit;
    if (onnx_is_constant(&x) && !onnx_is_constant(&y))
        return extreme(b, y, x, largest);
    if (onnx_is_uniform(b, &y, &limit)) {
        const clift_activation clip = {CLIFT_CLIP, 0, largest ? (float)limit : -INFINITY,
                                       largest ? INFINITY : (float)limit};
        return onnx_broadcast(b, onnx_activate(b, x, clip), onnx_common_dims(b, x.dims, y.dims));
    }
    const onnx_tensor is_larger = step(b, onnx_subtract(b, as_type(x, ONNX_DOUBLE), y));
    return onnx_select(b, is_larger, largest ? x : y, largest ? y : x);
}

static onnx_tensor larger(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    return extreme(b, x, y, true);
}

static onnx_tensor smaller(onnx_builder *b, onnx_tensor x, onnx_tensor y)
{
    return extreme(b, x, y, false);
}

static onnx_tensor maximum(onnx_builder *b)
{
    return of_all(b, larger);
}

static onnx_tensor minimum(onnx_builder *b)
{
    return of_all(b, smaller);
}

static onnx_tensor both(onnx_builder *b)
{
    return of_all(b, onnx_multiply);
}

static onnx_tensor either(onnx_builder *b)
{
    return step(b, sum(b));
}

static onnx_tensor logical_not(onnx_builder *b)
{
    return negation(b, onnx_input(b, 0));
}

static onnx_tensor is_nan(onnx_builder *b)
{
    return as_type(onnx_find_nans(b, onnx_input(b, 0)), ONNX_BOOL);
}

static onnx_tensor is_infinite(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const clift_activation wanted = {CLIFT_CLIP, 0,
                                     onnx_integer(b, "detect_negative", 1) ? -INFINITY : 0,
                                     onnx_integer(b, "detect_positive", 1) ? INFINITY : 0};
    const onnx_tensor magnitude = onnx_absolute(b, onnx_activate(b, x, wanted));
    const onnx_tensor is_too_large = step(b, onnx_add(b, magnitude, onnx_scalar(b, -FLT_MAX)));
    return as_type(onnx_select(b, onnx_find_nans(b, x), onnx_scalar(b, 0), is_too_large),
                   ONNX_BOOL);
}

static onnx_tensor where(onnx_builder *b)
{
    return onnx_select(b, onnx_input(b, 0), onnx_input(b, 1), onnx_input(b, 2));
}

static double same(const double *x, const void *settings)
{
    (void)settings;
    return *x;
}

static onnx_tensor cast_to(onnx_builder *b, onnx_type type)
{
    const onnx_tensor x = onnx_input(b, 0);
    const onnx_type_info *from = onnx_info(x.type), *to = onnx_info(type);
    if (x.type == type)
        return x;
    if (onnx_is_constant(&x))
        return onnx_map(b, type, &x, 1, same, NULL);
    if (type == ONNX_BOOL)
        return is_nonzero(b, x);
    onnx_check_activation_type(b, type);
    onnx_require(b, !to->is_integer || x.type == ONNX_BOOL || (to->is_signed && to->bytes >= 4),
                 "casting computed values from %s to %s is not supported", from->name, to->name);
    return as_type(to->is_integer ? onnx_truncate(b, x) : x, type);
}

static onnx_tensor cast(onnx_builder *b)
{
    return cast_to(b, onnx_known_type(b, onnx_integer(b, "to", 0)));
}

static onnx_tensor cast_like(onnx_builder *b)
{
    return cast_to(b, onnx_input(b, 1).type);
}

#define FOLD(name, expression)                                       \
    static double fold_##name(const double *x, const void *settings) \
    {                                                                \
        (void)settings;                                              \
        return expression;                                           \
    }
FOLD(subtract, x[0] - x[1])
FOLD(divide, x[0] / x[1])
FOLD(power, pow(x[0], x[1]))
FOLD(maximum, x[0] > x[1] || isnan(x[0]) ? x[0] : x[1])
FOLD(minimum, x[0] < x[1] || isnan(x[0]) ? x[0] : x[1])
FOLD(round, nearbyint(*x))

static double fold_compare(const double *x, const void *op)
{
    return (((const onnx_op *)op)->variant & (x[0] < x[1]    ? BELOW
                                              : x[0] > x[1]  ? ABOVE
                                              : x[0] == x[1] ? EQUAL
                                                             : 0)) != 0;
}

/* Without `fmod`, the result has the divisor's sign. */
static double fold_modulo(const double *x, const void *is_truncated)
{
    const double rest = fmod(x[0], x[1]);
    if (*(const bool *)is_truncated)
        return rest;
    return rest != 0 && (rest < 0) != (x[1] < 0) ? rest + x[1] : rest;
}

static onnx_tensor modulo(onnx_builder *b)
{
    const onnx_tensor operands[] = {onnx_constant_input(b, 0, "dividend"),
                                    onnx_constant_input(b, 1, "divisor")};
    return onnx_map(b, operands[0].type, operands, 2, fold_modulo,
                    &(bool){onnx_integer(b, "fmod", 0)});
}

onnx_tensor onnx_fold(onnx_builder *b)
{
    onnx_tensor operands[] = {onnx_input(b, 0), onnx_input(b, 0)};
    const onnx_type type = b->op->build == compare ? ONNX_BOOL : operands[0].type;
    if (b->node->n_inputs == 1)
        return onnx_map(b, type, operands, 2, b->op->fold, b->op);
    for (int i = 1; i < (int)b->node->n_inputs; i++) {
        operands[1] = onnx_input(b, i);
        operands[0] = onnx_map(b, type, operands, 2, b->op->fold, b->op);
    }
    return operands[0];
}

const onnx_op onnx_arithmetic_ops[] = {
    {"Add", .build = add},
    {"And", .build = both},
    {"Cast", cast, .attributes = "to saturate round_mode"},
    {"CastLike", cast_like, .attributes = "saturate round_mode"},
    {"Div", divide, .fold = fold_divide},
    {"Equal", compare, NULL, fold_compare, EQUAL},
    {"Greater", compare, NULL, fold_compare, ABOVE},
    {"GreaterOrEqual", compare, NULL, fold_compare, ABOVE | EQUAL},
    {"IsInf", is_infinite, .attributes = "detect_negative detect_positive"},
    {"IsNaN", .build = is_nan},
    {"Less", compare, NULL, fold_compare, BELOW},
    {"LessOrEqual", compare, NULL, fold_compare, BELOW | EQUAL},
    {"Max", maximum, .fold = fold_maximum},
    {"Mean", .build = mean},
    {"Min", minimum, .fold = fold_minimum},
    {"Mod", modulo, .attributes = "fmod"},
    {"Mul", .build = multiply},
    {"Neg", .build = negate},
    {"Not", .build = logical_not},
    {"Or", .build = either},
    {"Pow", power, .fold = fold_power},
    {"Round", .fold = fold_round},
    {"Sub", subtract, .fold = fold_subtract},
    {"Sum", .build = sum},
    {"Where", .build = where},
    {"Xor", compare, NULL, fold_compare, BELOW | ABOVE},
    {0},
};
