/* Functions of one tensor. */
#include <math.h>

#include "import/onnx/algebra.h"

static onnx_tensor activate(onnx_builder *b, clift_activation_kind kind, float alpha)
{
    return onnx_activate(b, onnx_input(b, 0), (clift_activation){kind, alpha, 0, INFINITY});
}

static onnx_tensor plain(onnx_builder *b)
{
    return activate(b, b->op->variant, 0);
}

static onnx_tensor absolute(onnx_builder *b)
{
    return onnx_absolute(b, onnx_input(b, 0));
}

static double cosine_of(const double *x, const void *settings)
{
    (void)settings;
    return cos(*x);
}

static onnx_tensor cosine(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    return onnx_is_constant(&x) ? onnx_map(b, x.type, &x, 1, cosine_of, NULL)
                                : activate(b, CLIFT_SINE, (float)M_PI_2);
}

/* It is in no opset, but tf2onnx writes it. */
static onnx_tensor complementary_erf(onnx_builder *b)
{
    return onnx_add(b, onnx_scale(b, activate(b, CLIFT_ERF, 0), -1), onnx_scalar(b, 1));
}

static onnx_tensor ceiling(onnx_builder *b)
{
    return onnx_scale(b,
                      onnx_activate(b, onnx_scale(b, onnx_input(b, 0), -1),
                                    (clift_activation){.kind = CLIFT_FLOOR}),
                      -1);
}

static onnx_tensor leaky_relu(onnx_builder *b)
{
    return activate(b, CLIFT_SHAPED_RELU, onnx_number(b, "alpha", 0.01f));
}

static onnx_tensor parametric_relu(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0), slopes = onnx_input(b, 1);
    double slope;
    if (onnx_is_uniform(b, &slopes, &slope))
        return activate(b, CLIFT_SHAPED_RELU, (float)slope);
    const onnx_tensor below = onnx_activate(b, x, (clift_activation){CLIFT_CLIP, 0, -INFINITY, 0});
    const onnx_tensor scaled = onnx_multiply(b, below, slopes);
    return onnx_add(b, activate(b, CLIFT_RELU, 0), scaled);
}

static onnx_tensor elu(onnx_builder *b)
{
    return activate(b, CLIFT_ELU, onnx_number(b, "alpha", 1));
}

static onnx_tensor selu(onnx_builder *b)
{
    return onnx_scale(b, activate(b, CLIFT_ELU, onnx_number(b, "alpha", 1.67326319f)),
                      onnx_number(b, "gamma", 1.05070102f));
}

/* f(x / width) * width. */
static onnx_tensor widened(onnx_builder *b, clift_activation_kind kind, double width)
{
    const onnx_tensor x = onnx_scale(b, onnx_input(b, 0), 1 / width);
    onnx_require(b, width > 0 && isfinite(width), "its alpha must be positive");
    return onnx_scale(b, onnx_activate(b, x, (clift_activation){kind, .alpha = 1}), width);
}

static onnx_tensor celu(onnx_builder *b)
{
    return widened(b, CLIFT_ELU, onnx_number(b, "alpha", 1));
}

static onnx_tensor swish(onnx_builder *b)
{
    return widened(b, CLIFT_SWISH, 1.0 / onnx_number(b, "alpha", 1));
}

static onnx_tensor gelu(onnx_builder *b)
{
    return activate(b, onnx_text_is(b, "approximate", "tanh") ? CLIFT_GELU_TANH : CLIFT_GELU, 0);
}

static onnx_tensor hard_sigmoid(onnx_builder *b)
{
    const onnx_tensor scaled = onnx_scale(b, onnx_input(b, 0), onnx_number(b, "alpha", 0.2f));
    return onnx_activate(b, onnx_add(b, scaled, onnx_scalar(b, onnx_number(b, "beta", 0.5f))),
                         (clift_activation){CLIFT_CLIP, .ceiling = 1});
}

static onnx_tensor hard_swish(onnx_builder *b)
{
    return onnx_multiply(b, onnx_input(b, 0), activate(b, CLIFT_HARD_SIGMOID, 1.0f / 6));
}

static double clip_value(const double *x, const void *limits)
{
    return isnan(*x) ? *x
                     : fmin(fmax(*x, ((const double *)limits)[0]), ((const double *)limits)[1]);
}

static onnx_tensor clip(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0);
    const double limits[] = {onnx_number_input(b, 1, "minimum", -INFINITY),
                             onnx_number_input(b, 2, "maximum", INFINITY)};
    if (onnx_is_constant(&x))
        return onnx_map(b, x.type, &x, 1, clip_value, limits);
    return onnx_activate(
        b, x,
        (clift_activation){CLIFT_CLIP, 0, (float)fmin(limits[0], limits[1]), (float)limits[1]});
}

static onnx_tensor square_root(onnx_builder *b)
{
    return onnx_power(b, onnx_input(b, 0), 0.5f);
}

static onnx_tensor reciprocal(onnx_builder *b)
{
    return onnx_power(b, onnx_input(b, 0), -1);
}

static onnx_tensor sign(onnx_builder *b)
{
    const onnx_tensor x = onnx_input(b, 0),
                      negative = onnx_step(b, onnx_multiply(b, onnx_scalar(b, -1), x));
    return onnx_subtract(b, onnx_step(b, x), negative);
}

const onnx_op onnx_activation_ops[] = {
    {"Abs", .build = absolute},
    {"Ceil", .build = ceiling},
    {"Celu", celu, .attributes = "alpha"},
    {"Clip", .build = clip},
    {"Cos", .build = cosine},
    {"Elu", elu, .attributes = "alpha"},
    {"Erf", plain, .variant = CLIFT_ERF},
    {"Erfc", .build = complementary_erf},
    {"Exp", plain, .variant = CLIFT_EXP},
    {"Floor", plain, .variant = CLIFT_FLOOR},
    {"Gelu", gelu, .attributes = "approximate=none|tanh"},
    {"HardSigmoid", hard_sigmoid, .attributes = "alpha beta"},
    {"HardSwish", .build = hard_swish},
    {"LeakyRelu", leaky_relu, .attributes = "alpha"},
    {"Log", plain, .variant = CLIFT_LOG},
    {"Mish", plain, .variant = CLIFT_MISH},
    {"PRelu", .build = parametric_relu},
    {"Reciprocal", .build = reciprocal},
    {"Relu", plain, .variant = CLIFT_RELU},
    {"Selu", selu, .attributes = "alpha gamma"},
    {"Sigmoid", plain, .variant = CLIFT_SIGMOID},
    {"Sign", .build = sign},
    {"Sin", plain, .variant = CLIFT_SINE},
    {"Softplus", plain, .variant = CLIFT_SOFTPLUS},
    {"Softsign", plain, .variant = CLIFT_SOFTSIGN},
    {"Sqrt", .build = square_root},
    {"Swish", swish, .attributes = "alpha"},
    {"Tanh", plain, .variant = CLIFT_TANH},
    {0},
};
