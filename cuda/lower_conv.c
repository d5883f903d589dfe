/* How a convolution becomes one call of cuDNN or cuBLAS. */
#include "cuda/lowering.h"

#include <stdlib.h>

/* With fewer channels or filters, cuDNN's tiles would be mostly padding. */
enum { CUDNN_FEWEST_CHANNELS = 8 };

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
} conv_method;

/* The axis from cell `first` onward. */
static clift_slide skipping(int first)
{
    return (clift_slide){1, 1, 1, {-first, 0}};
}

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

/* For wide layers. A prologue writes out margins that cuDNN cannot express, and leaves out input
 * rows that were never computed. */
static void use_cudnn(const conv_problem *p, conv_method *m)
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

static conv_method choose_method(const conv_problem *p, bool may_use_cudnn)
{
    const int channels = p->in.channels, filters = p->out.channels;
    const double im2col_cells = pixels(p->out) * ((double)p->taps * channels + filters);
    conv_method m = {CLIFT_USE_CUBLAS, .epilogue = {skipping(-p->first_row), CLIFT_NO_SLIDE},
                     .x = p->in, .y = p->out};

    if (may_use_cudnn && p->taps > 1 && pixels(p->in) > 1 && pixels(p->out) > 1 &&
        CLIFT_MIN(channels, filters) >= CUDNN_FEWEST_CHANNELS) {
        use_cudnn(p, &m);
    } else if (im2col_cells < pixels(p->in) * p->taps * filters) {
        /* Few channels: im2col, then one matrix product. */
        m.has_prologue = true;
        m.prologue = p->window;
        m.prologue.rows.margin.before -= p->first_row * p->window.rows.stride;
        m.x = p->out;
        m.x.channels = p->taps * channels;
    } else {
        /* Few filters, or one tap: each pixel times every tap, summed by the epilogue. */
        m.epilogue = p->window;
        m.y = p->in;
        m.y.channels = p->taps * filters;
    }
    return m;
}

static clift_status lower(const clift_node *node, clift_span rows, bool may_use_cudnn,
                          clift_cuda_step *step, clift_error *err)
{
    clift_cuda_instruction *op = step->epilogue.instructions;
    const clift_window window = node->params.window;
    conv_problem p = {window,
                      op->in[0].shape,
                      node->shape,
                      rows.begin,
                      window.rows.taps * window.columns.taps,
                      rows.end - rows.begin == node->shape.rows};
    p.out.rows = rows.end - rows.begin;

    const conv_method m = choose_method(&p, may_use_cudnn);
    if (CLIFT_MAX(pixels(m.x) * m.x.channels, pixels(m.y) * m.y.channels) > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EDEVICE,
                          "a convolution of %d taps is too large for the GPU; set `device` to cpu",
                          p.taps);
    step->prologue = (clift_cuda_program){0};
    if (m.has_prologue)
        clift_cuda_add_prologue(step, CLIFT_CUDA_IM2COL, m.x)->params.window = m.prologue;
    step->product = (clift_cuda_product){
        m.library, m.has_prologue ? step->prologue.instructions[0].out : op->in[0],
        clift_cuda_temporary(CLIFT_CUDA_PRODUCT, m.y),
        .weight_bytes = node->weights.count * sizeof(float), .window = m.cudnn};
    op->in[0] = step->product.y;
    op->params.window = m.epilogue;
    return CLIFT_OK;
}

static clift_status plan_conv(const clift_node *node, clift_span rows, clift_cuda_step *step,
                              clift_error *err)
{
    return lower(node, rows, true, step, err);
}

/* The graph's order, [tap][channel][filter], already suits im2col. cuDNN takes
 * [filter][tap][channel], and products by tap need [channel][tap][filter]. */
static clift_status upload_weights(const clift_gpu *gpu, const clift_node *node,
                                   clift_cuda_step *step, clift_error *err)
{
    const bool for_cudnn = step->product.library == CLIFT_USE_CUDNN;
    if (!for_cudnn && step->prologue.count)
        return clift_gpu_copy(gpu, node->weights, &step->product.weights, err);

    const int taps = node->params.window.rows.taps * node->params.window.columns.taps;
    const int channels = step->product.x.shape.channels, filters = node->shape.channels;
    const float *from = node->weights.data;
    float *packed = malloc(step->product.weight_bytes);
    if (!packed)
        return clift_out_of_memory(err);
    for (int tap = 0; tap < taps; tap++)
        for (int c = 0; c < channels; c++)
            for (int f = 0; f < filters; f++)
                packed[for_cudnn ? (f * taps + tap) * channels + c
                                 : (c * taps + tap) * filters + f] = *from++;
    const clift_constant weights = {packed, node->weights.count, CLIFT_FLOAT32};
    const clift_status status = clift_gpu_copy(gpu, weights, &step->product.weights, err);
    free(packed);
    return status;
}

static clift_status prepare_conv(const clift_node *node, clift_span rows,
                                 clift_cuda_libraries *libraries, clift_cuda_step *step,
                                 clift_error *err)
{
    bool supported = true;
    clift_status status = CLIFT_OK;

    if (step->product.library == CLIFT_USE_CUDNN)
        status = clift_cudnn_choose(libraries, &step->product, &supported, err);
    if (!status && !supported) { /* start again from the original input */
        step->epilogue.instructions[0].in[0] =
            step->prologue.count ? step->prologue.instructions[0].in[0] : step->product.x;
        status = lower(node, rows, false, step, err);
    }
    return status ? status : upload_weights(libraries->gpu, node, step, err);
}

const clift_cuda_lead clift_cuda_conv_lead = {plan_conv, prepare_conv};
