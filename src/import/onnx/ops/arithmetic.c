/* Arithmetic, comparisons, logic and casts. Constants are folded in double precision, since they
 * may be sizes and indices. */
#include <float.h>
#include <math.h>

#include "import/onnx/algebra.h"

enum { KEEPS_TYPE, GIVES_BOOL };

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

static onnx_tensor difference(onnx_builder *b, int first)
{
    return onnx_subtract(b, onnx_input(b, first), onnx_input(b, !first));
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
    return onnx_multiply(b, real_number(b, 0), onnx_power(b, onnx_input(b, 1), -1));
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
    return onnx_scale(b, sum(b), 1.0 / (double)b->node->n_inputs);
}

static onnx_tensor power(onnx_builder *b)
{
    const onnx_tensor x = real_number(b, 0), y = onnx_input(b, 1);
    const onnx_dims dims = onnx_common_dims(b, x.dims, y.dims);
    double value;
    if (onnx_is_uniform(&y, &value))
        return onnx_broadcast(b, onnx_power(b, x, (float)value), dims);
    onnx_require(b, onnx_is_uniform(&x, &value) && value > 0,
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
    if (onnx_is_uniform(&y, &limit)) {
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

static onnx_tensor greater(onnx_builder *b)
{
    return step(b, difference(b, 0));
}

static onnx_tensor less(onnx_builder *b)
{
    return step(b, difference(b, 1));
}

static onnx_tensor at_least(onnx_builder *b)
{
    return negation(b, less(b));
}

static onnx_tensor at_most(onnx_builder *b)
{
    return negation(b, greater(b));
}

static onnx_tensor differ(onnx_builder *b)
{
    return is_nonzero(b, difference(b, 0));
}

static onnx_tensor equal(onnx_builder *b)
{
    return negation(b, differ(b));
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
    const onnx_tensor size = onnx_absolute(b, onnx_activate(b, x, wanted));
    const onnx_tensor is_too_large = step(b, onnx_add(b, size, onnx_scalar(b, -FLT_MAX)));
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

static onnx_tensor whole_part(onnx_builder *b, onnx_tensor x)
{
    const onnx_tensor size =
        onnx_activate(b, onnx_absolute(b, x), (clift_activation){.kind = CLIFT_FLOOR});
    const onnx_tensor is_positive = onnx_step(b, x);
    return onnx_select(b, is_positive, size, onnx_scale(b, size, -1));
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
    return as_type(to->is_integer && !from->is_integer ? whole_part(b, x) : x, type);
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
FOLD(greater, x[0] > x[1])
FOLD(less, x[0] < x[1])
FOLD(at_least, x[0] >= x[1])
FOLD(at_most, x[0] <= x[1])
FOLD(equal, x[0] == x[1])
FOLD(differ, x[0] != x[1])
FOLD(round, nearbyint(*x))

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
    const onnx_type type = b->op->variant == GIVES_BOOL ? ONNX_BOOL : operands[0].type;
    if (b->node->n_inputs == 1)
        return onnx_map(b, type, operands, 2, b->op->fold, NULL);
    for (int i = 1; i < (int)b->node->n_inputs; i++) {
        operands[1] = onnx_input(b, i);
        operands[0] = onnx_map(b, type, operands, 2, b->op->fold, NULL);
    }
    return operands[0];
}

const onnx_op onnx_arithmetic_ops[] = {
    {"Add", .build = add},
    {"And", .build = both},
    {"Cast", cast, .attributes = "to saturate round_mode"},
    {"CastLike", cast_like, .attributes = "saturate round_mode"},
    {"Div", divide, .fold = fold_divide},
    {"Equal", equal, NULL, fold_equal, GIVES_BOOL},
    {"Greater", greater, NULL, fold_greater, GIVES_BOOL},
    {"GreaterOrEqual", at_least, NULL, fold_at_least, GIVES_BOOL},
    {"IsInf", is_infinite, .attributes = "detect_negative detect_positive"},
    {"IsNaN", .build = is_nan},
    {"Less", less, NULL, fold_less, GIVES_BOOL},
    {"LessOrEqual", at_most, NULL, fold_at_most, GIVES_BOOL},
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
    {"Xor", differ, NULL, fold_differ, GIVES_BOOL},
    {0},
};
