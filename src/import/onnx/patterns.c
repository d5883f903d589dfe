#include "import/onnx/patterns.h"

#include <math.h>
#include <string.h>

#include "import/onnx/algebra.h"
#include "import/onnx/symbols.h"

typedef struct pattern {
    enum {
        IS_OP,
        IS_EITHER,
        IS_X,      /* the function's input, which is the same wherever it occurs */
        IS_NUMBER, /* as near to `number` as an exporter rounds it */
        IS_FREE    /* any one number, such as an epsilon */
    } kind;
    const char *op;
    const struct pattern *parts[ONNX_MAX_OPERANDS];
    double number;
} pattern;

/* Patterns are named and shallow, since clang-tidy's time doubles with each nested brace. */
#define OP(name, ...) IS_OP, name, .parts = {__VA_ARGS__}
#define EITHER(...) IS_EITHER, .parts = {__VA_ARGS__}
#define PART(name, ...) (&(const pattern){OP(name, __VA_ARGS__)})
#define NUMBER(value) (&(const pattern){IS_NUMBER, .number = (value)})
#define MUL(a, b) PART("Mul", a, b)

#define HALF_X_TIMES(y) \
    EITHER(MUL(MUL(&X, y), &HALF), MUL(&X, MUL(y, &HALF)), MUL(MUL(&X, &HALF), y))
#define MEAN_SQUARE(y) \
    EITHER(PART("ReduceMean", PART("Pow", y, &TWO)), PART("ReduceMean", MUL(y, y)))
#define QUOTIENT(y, root) \
    EITHER(PART("Div", y, root), MUL(y, PART("Reciprocal", root)), MUL(y, PART("Div", &ONE, root)))

static const pattern X = {.kind = IS_X};
static const pattern EPSILON = {.kind = IS_FREE};
static const pattern HALF = {IS_NUMBER, .number = 0.5};
static const pattern ONE = {IS_NUMBER, .number = 1};
static const pattern TWO = {IS_NUMBER, .number = 2};

static const pattern OVER_ROOT_2 = {
    EITHER(PART("Div", &X, NUMBER(M_SQRT2)), MUL(&X, NUMBER(M_SQRT1_2)))};
static const pattern ERF_TERM = {OP("Add", PART("Erf", &OVER_ROOT_2), &ONE)};
static const pattern GELU = {HALF_X_TIMES(&ERF_TERM)};

static const pattern ERFC_TERM = {OP("Erfc", MUL(PART("Neg", &X), NUMBER(M_SQRT1_2)))};
static const pattern GELU_BY_ERFC = {HALF_X_TIMES(&ERFC_TERM)};

static const pattern CUBE = {EITHER(PART("Pow", &X, NUMBER(3)), MUL(&X, MUL(&X, &X)))};
static const pattern CUBIC = {OP("Add", &X, MUL(&CUBE, NUMBER(0.044715)))};
static const pattern SCALED_CUBIC = {OP("Mul", &CUBIC, NUMBER(M_2_SQRTPI / M_SQRT2))};
static const pattern TANH_TERM = {OP("Add", PART("Tanh", &SCALED_CUBIC), &ONE)};
static const pattern GELU_TANH = {HALF_X_TIMES(&TANH_TERM)};

static const pattern SWISH = {OP("Mul", &X, PART("Sigmoid", &X))};
static const pattern MISH = {OP("Mul", &X, PART("Tanh", PART("Softplus", &X)))};
/* Beyond PyTorch's threshold, softplus and x are the same float. */
static const pattern SOFTPLUS = {
    OP("Where", PART("Greater", &X, NUMBER(20)), &X, PART("Softplus", &X))};

static const pattern CENTRED = {OP("Sub", &X, PART("ReduceMean", &X))};
static const pattern VARIANCE = {MEAN_SQUARE(&CENTRED)};
static const pattern DEVIATION = {OP("Sqrt", PART("Add", &VARIANCE, &EPSILON))};
static const pattern LAYER_NORM = {QUOTIENT(&CENTRED, &DEVIATION)};

static const pattern MEAN_SQUARE_OF_X = {MEAN_SQUARE(&X)};
static const pattern RMS = {OP("Sqrt", PART("Add", &MEAN_SQUARE_OF_X, &EPSILON))};
static const pattern RMS_NORM = {QUOTIENT(&X, &RMS)};

static const pattern GUARDED_SOFTMAX = {OP("Where", PART("IsNaN", &X), NUMBER(0), &X)};

typedef struct {
    const onnx_symbol *x;
    double free;
    unsigned averaged; /* the axes of every mean */
} captures;

/* The axes that a mean has reduced to one cell. Any others that it names had only one. */
static bool has_same_axes(const onnx_symbol *mean, captures *found)
{
    const onnx_dims *in = &mean->inputs[0]->tensor.dims, *out = &mean->tensor.dims;
    unsigned axes = 0;
    for (int axis = 0; in->rank == out->rank && axis < in->rank; axis++)
        axes |= (unsigned)(in->sizes[axis] != out->sizes[axis]) << axis;
    found->averaged = found->averaged ? found->averaged : axes;
    return axes && axes == found->averaged;
}

static bool is_op(const onnx_symbol *symbol, const char *op)
{
    return symbol->node && strcmp(symbol->node->op, op) == 0;
}

static bool matches(const pattern *p, const onnx_symbol *symbol, captures *found);

static bool inputs_match(const pattern *p, const onnx_symbol *symbol, bool swapped, captures *found)
{
    captures tried = *found;
    for (size_t i = 0; i < ONNX_MAX_OPERANDS && p->parts[i]; i++)
        if ((i ^ swapped) >= symbol->node->n_inputs ||
            !matches(p->parts[i], symbol->inputs[i ^ swapped], &tried))
            return false;
    if (strcmp(p->op, "ReduceMean") == 0 && !has_same_axes(symbol, &tried))
        return false;
    *found = tried;
    return true;
}

/* A number must not widen the result by broadcasting. */
static bool is_number(const onnx_symbol *symbol, double *value)
{
    const onnx_tensor *x = &symbol->tensor;
    if (!onnx_is_constant(x) || onnx_size(x) != 1 || x->dims.rank > 1)
        return false;
    *value = onnx_next(&(onnx_cursor){x, .at = x->offset});
    return true;
}

static bool matches(const pattern *p, const onnx_symbol *symbol, captures *found)
{
    double value;
    if (!symbol)
        return false;
    switch (p->kind) {
    case IS_X:
        found->x = found->x ? found->x : symbol;
        return found->x == symbol && !onnx_is_constant(&symbol->tensor) && symbol->tensor.dims.rank;
    case IS_NUMBER:
        return is_number(symbol, &value) && fabs(value - p->number) <= 1e-6 * p->number;
    case IS_FREE:
        return is_number(symbol, &found->free);
    case IS_EITHER:
        for (int i = 0; i < ONNX_MAX_OPERANDS && p->parts[i]; i++)
            if (matches(p->parts[i], symbol, found))
                return true;
        return false;
    default:
        if (!is_op(symbol, p->op))
            return false;
        const bool commutes = strcmp(p->op, "Add") == 0 || strcmp(p->op, "Mul") == 0;
        return inputs_match(p, symbol, false, found) ||
               (commutes && inputs_match(p, symbol, true, found));
    }
}

static const struct {
    const pattern *pattern;
    clift_activation_kind kind;
} ACTIVATIONS[] = {{&GELU, CLIFT_GELU},           {&GELU_BY_ERFC, CLIFT_GELU},
                   {&GELU_TANH, CLIFT_GELU_TANH}, {&SWISH, CLIFT_SWISH},
                   {&MISH, CLIFT_MISH},           {&SOFTPLUS, CLIFT_SOFTPLUS}};

/* PyTorch guards a softmax against a query whose keys are all masked. Without the guard, such a
 * query gives NaN, which is reported. */
static bool has_computed_mask(const onnx_symbol *scores)
{
    int computed = 0;
    if (!is_op(scores, "Add") && !is_op(scores, "Where"))
        return false;
    for (size_t i = 0; i < scores->node->n_inputs; i++)
        computed += scores->inputs[i] && !onnx_is_constant(&scores->inputs[i]->tensor);
    return computed > 1;
}

static bool ends(const onnx_symbol *last, const pattern *p, captures *found)
{
    *found = (captures){0};
    return matches(p, last, found) && found->x;
}

bool onnx_build_pattern(onnx_builder *b, onnx_tensor *result)
{
    const onnx_symbol last = {.node = b->node, .inputs = b->inputs};
    captures found;
    for (size_t i = 0; i < CLIFT_COUNT(ACTIVATIONS); i++)
        if (ends(&last, ACTIVATIONS[i].pattern, &found)) {
            *result =
                onnx_activate(b, found.x->tensor, (clift_activation){.kind = ACTIVATIONS[i].kind});
            return true;
        }
    for (int keeps_mean = false; keeps_mean <= true; keeps_mean++)
        if (ends(&last, keeps_mean ? &RMS_NORM : &LAYER_NORM, &found)) {
            *result =
                onnx_normalise(b, found.x->tensor, found.averaged, (float)found.free, keeps_mean);
            return true;
        }
    if (!ends(&last, &GUARDED_SOFTMAX, &found) || !is_op(found.x, "Softmax") ||
        has_computed_mask(found.x->inputs[0]))
        return false;
    *result = found.x->tensor;
    return true;
}
