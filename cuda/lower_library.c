/* The methods cublas and cudnn: a convolution as one call of either, in float32 or TF32. */
#include "cuda/lowering.h"

#include <math.h>
#include <stdlib.h>

#include "base/float_bits.h"

typedef struct {
    clift_window window;
    clift_shape in, out; /* `out` has the wanted rows only */
    int first_row, taps;
    bool all_rows;
} conv_problem;

/* The windows of the step's three launches, and the library's input and output. */
typedef struct {
    clift_cuda_library library;
    bool has_prologue;
    clift_window prologue, cudnn, epilogue;
    clift_shape x, y;
} conv_layout;

/* The axis from cell `first` onward. */
static clift_slide skipping(int first)
{
    return (clift_slide){1, 1, 1, {-first, 0}};
}

/* A temporary's size is checked only once it is chosen, and may not fit in an int. */
static double pixels(clift_shape shape)
{
    return (double)shape.rows * shape.columns * shape.targets;
}

/* The length of the stretch of padded input that `count` windows cover. */
static int covered(clift_slide slide, int count)
{
    return (count - 1) * slide.stride + clift_slide_extent(slide);
}

/* Whether the leading margin, if put at both ends, gives the same windows. */
static bool pads_evenly(clift_slide slide, int size, int count)
{
    const int margin = slide.margin.before, extent = clift_slide_extent(slide);
    const int slack = size + 2 * margin - covered(slide, count);
    return margin >= 0 && margin < extent && slack >= 0 && slack < slide.stride;
}

/* A prologue writes out margins that cuDNN cannot express, and leaves out input
 * rows that were never computed. */
static void use_cudnn(const conv_problem *p, conv_layout *m)
{
    const clift_slide rows = p->window.rows, columns = p->window.columns;
    m->library = CLIFT_USE_CUDNN;
    m->cudnn = p->window;
    if (p->all_rows && pads_evenly(rows, p->in.rows, p->out.rows) &&
        pads_evenly(columns, p->in.columns, p->out.columns))
        return;
    m->has_prologue = true;
    m->prologue = (clift_window){skipping(clift_slide_source(rows, p->first_row, 0)),
                                 skipping(clift_slide_source(columns, 0, 0))};
    m->cudnn.rows.margin = m->cudnn.columns.margin = (clift_margin){0, 0};
    m->x.rows = covered(rows, p->out.rows);
    m->x.columns = covered(columns, p->out.columns);
}

static conv_layout choose_layout(const conv_problem *p, clift_cuda_method method)
{
    const int channels = p->in.channels, filters = p->out.channels;
    const double im2col_cells = pixels(p->out) * ((double)p->taps * channels + filters);
    conv_layout m = {CLIFT_USE_CUBLAS, .epilogue = {skipping(-p->first_row), CLIFT_NO_SLIDE},
                     .x = p->in, .y = p->out};

    if (method == CLIFT_CUDA_CUDNN) {
        use_cudnn(p, &m);
    } else if (im2col_cells < pixels(p->in) * p->taps * filters) {
        /* Few channels: im2col, then one matrix product. */
        m.has_prologue = true;
        m.prologue = p->window;
        m.prologue.rows.margin.before -= p->first_row * p->window.rows.stride;
        m.x = p->out;
        m.x.channels = p->taps * channels;
    } else {
        /* Otherwise each pixel times every tap, summed by the epilogue. */
        m.epilogue = p->window;
        m.y = p->in;
        m.y.channels = p->taps * filters;
    }
    return m;
}

static clift_status plan_library(const clift_cuda_policy *policy, const clift_node *node,
                                 clift_span rows, clift_cuda_step *step, clift_error *err)
{
    clift_cuda_instruction *op = step->epilogue.instructions;
    const clift_window window = node->params.window;
    conv_problem p = {window,     op->in[0].shape,       node->shape,
                      rows.begin, clift_cuda_taps(node), rows.end - rows.begin == node->shape.rows};
    p.out.rows = rows.end - rows.begin;

    const conv_layout m = choose_layout(&p, step->method);
    if (CLIFT_MAX(pixels(m.x) * m.x.channels, pixels(m.y) * m.y.channels) > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EDEVICE,
                          "a convolution of %d taps is too large for the GPU; set `device` to cpu",
                          p.taps);
    const bool rounds =
        clift_cuda_may_round(policy, pixels(m.y) * (double)node->weights.count,
                             pixels(m.x) * m.x.channels + pixels(m.y) * m.y.channels);
    if (m.has_prologue)
        clift_cuda_add_prologue(step, CLIFT_CUDA_IM2COL, m.x)->params.window = m.prologue;
    step->product =
        (clift_cuda_product){m.library,
                             rounds ? CLIFT_OPERANDS_TF32 : CLIFT_OPERANDS_FLOAT32,
                             m.has_prologue ? step->prologue.instructions[0].out : op->in[0],
                             clift_cuda_temporary(CLIFT_CUDA_PRODUCT, m.y),
                             .weight_bytes = node->weights.count * sizeof(float),
                             .window = m.cudnn};
    op->in[0] = step->product.y;
    op->params.window = m.epilogue;
    return CLIFT_OK;
}

/* Tensor cores may truncate float32 to TF32, and that error would add up from layer to layer. */
static float nearest_tf32(float x)
{
    enum { DROPPED = 1 << 13 };
    return isfinite(x) ? clift_float_of_bits((clift_float_bits(x) + DROPPED / 2) & ~(DROPPED - 1U))
                       : x;
}

/* The graph's order, [tap][channel][filter], suits im2col, as if there were one tap. cuDNN takes
 * [filter][tap][channel], and products by tap need [channel][tap][filter]. */
static clift_status prepare_library(const clift_node *node, const clift_gpu *gpu,
                                    clift_cuda_step *step, clift_error *err)
{
    const bool for_cudnn = step->product.library == CLIFT_USE_CUDNN;
    const bool tf32 = step->product.operands == CLIFT_OPERANDS_TF32;
    const int taps = !for_cudnn && step->prologue.count ? 1 : clift_cuda_taps(node);
    const int channels = step->product.x.shape.channels, filters = node->shape.channels;
    const float *from = node->weights.data;
    float *packed = malloc(step->product.weight_bytes);

    if (!packed)
        return clift_out_of_memory(err);
    for (int tap = 0; tap < taps; tap++)
        for (int c = 0; c < channels; c++)
            for (int f = 0; f < filters; f++, from++)
                packed[for_cudnn ? (f * taps + tap) * channels + c
                                 : (c * taps + tap) * filters + f] =
                    tf32 ? nearest_tf32(*from) : *from;
    const clift_constant weights = {packed, node->weights.count, CLIFT_FLOAT32};
    const clift_status status = clift_gpu_copy(gpu, weights, &step->product.weights, err);
    free(packed);
    return status;
}

const clift_cuda_lead clift_cuda_library_lead = {plan_library, prepare_library};
