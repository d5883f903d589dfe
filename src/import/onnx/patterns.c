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

#define OP(name, ...) (&(const pattern){IS_OP, name, .parts = {__VA_ARGS__}})
#define EITHER(...) (&(const pattern){IS_EITHER, .parts = {__VA_ARGS__}})
#define NUMBER(value) (&(const pattern){IS_NUMBER, .number = (value)})
#define X (&(const pattern){.kind = IS_X})
#define FREE (&(const pattern){.kind = IS_FREE})
#define MUL(a, b) OP("Mul", a, b)
#define ADD(a, b) OP("Add", a, b)

#define HALF_X_TIMES(y) \
    EITHER(MUL(MUL(X, y), NUMBER(0.5)), MUL(X, MUL(y, NUMBER(0.5))), MUL(MUL(X, NUMBER(0.5)), y))
#define SQUARE(y) EITHER(OP("Pow", y, NUMBER(2)), MUL(y, y))
#define CUBE EITHER(OP("Pow", X, NUMBER(3)), MUL(X, MUL(X, X)))
#define CENTRED OP("Sub", X, OP("ReduceMean", X))
#define ROOT(y) OP("Sqrt", ADD(OP("ReduceMean", SQUARE(y)), FREE))
#define NORMALISED(y)             \
    EITHER(OP("Div", y, ROOT(y)), \
           MUL(y, EITHER(OP("Reciprocal", ROOT(y)), OP("Div", NUMBER(1), ROOT(y)))))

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
} ACTIVATIONS[] = {
    {HALF_X_TIMES(ADD(OP("Erf", EITHER(OP("Div", X, NUMBER(M_SQRT2)), MUL(X, NUMBER(M_SQRT1_2)))),
                      NUMBER(1))),
     CLIFT_GELU},
    {HALF_X_TIMES(
         ADD(OP("Tanh", MUL(ADD(X, MUL(CUBE, NUMBER(0.044715))), NUMBER(M_2_SQRTPI *M_SQRT1_2))),
             NUMBER(1))),
     CLIFT_GELU_TANH},
    {HALF_X_TIMES(OP("Erfc", MUL(OP("Neg", X), NUMBER(M_SQRT1_2)))), CLIFT_GELU},
    {MUL(X, OP("Sigmoid", X)), CLIFT_SWISH},
    {MUL(X, OP("Tanh", OP("Softplus", X))), CLIFT_MISH},
    /* Beyond PyTorch's threshold, softplus and x are the same float. */
    {OP("Where", OP("Greater", X, NUMBER(20)), X, OP("Softplus", X)), CLIFT_SOFTPLUS},
};

static const pattern *const LAYER_NORM = NORMALISED(CENTRED), *const RMS_NORM = NORMALISED(X);
static const pattern *const GUARDED_SOFTMAX = OP("Where", OP("IsNaN", X), NUMBER(0), X);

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

static bool ends(const onnx_builder *b, const pattern *p, captures *found)
{
    *found = (captures){0};
    return matches(p, &(onnx_symbol){.node = b->node, .inputs = b->inputs}, found);
}

bool onnx_build_pattern(onnx_builder *b, onnx_tensor *result)
{
    captures found;
    for (size_t i = 0; i < CLIFT_COUNT(ACTIVATIONS); i++)
        if (ends(b, ACTIVATIONS[i].pattern, &found)) {
            *result =
                onnx_activate(b, found.x->tensor, (clift_activation){.kind = ACTIVATIONS[i].kind});
            return true;
        }
    for (int keeps_mean = false; keeps_mean <= true; keeps_mean++)
        if (ends(b, keeps_mean ? RMS_NORM : LAYER_NORM, &found)) {
            *result =
                onnx_normalise(b, found.x->tensor, found.averaged, (float)found.free, keeps_mean);
            return true;
        }
    if (!ends(b, GUARDED_SOFTMAX, &found) || !is_op(found.x, "Softmax") ||
        has_computed_mask(found.x->inputs[0]))
        return false;
    *result = found.x->tensor;
    return true;
}
