#include "cuda/lower_conv.h"

#include <stdlib.h>

/* With fewer channels or filters, cuDNN's tiles would be mostly padding. */
enum { CUDNN_FEWEST_CHANNELS = 8 };

typedef struct {
    const clift_conv *conv;
    clift_cuda_tensor x;
    clift_shape out; /* with the wanted rows only */
    int first_row, taps;
    bool all_rows;
} problem;

/* The axis from cell `first` onward. */
static clift_slide skipping(int first)
{
    return (clift_slide){1, 1, 1, {-first, 0}};
}

static double pixels(clift_shape shape)
{
    return (double)shape.rows * shape.columns;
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

/* cuDNN never sees a row that was not computed, except past the last window. */
static double plan_cudnn(const problem *p, clift_cuda_conv *out)
{
    const clift_slide rows = p->conv->rows, columns = p->conv->columns;
    out->method = CLIFT_CONV_CUDNN;
    out->window = (clift_pool){rows, columns};
    if (p->all_rows && pads_evenly(rows, p->x.shape.rows, p->out.rows) &&
        pads_evenly(columns, p->x.shape.columns, p->out.columns))
        return 0;

    out->gather = (clift_pool){skipping(clift_slide_source(rows, p->first_row, 0)),
                               skipping(clift_slide_source(columns, 0, 0))};
    out->window.rows.margin = out->window.columns.margin = (clift_margin){0, 0};
    out->x.buffer = CLIFT_CUDA_SCRATCH;
    out->x.shape.rows = covered(rows, p->out.rows);
    out->x.shape.columns = covered(columns, p->out.columns);
    return pixels(out->x.shape) * out->x.shape.channels;
}

static double plan_im2col(const problem *p, clift_cuda_conv *out)
{
    out->method = CLIFT_CONV_IM2COL;
    out->gather = (clift_pool){p->conv->rows, p->conv->columns};
    out->gather.rows.margin.before -= p->first_row * p->conv->rows.stride;
    out->x.buffer = CLIFT_CUDA_SCRATCH;
    out->x.shape = (clift_shape){p->out.rows, p->out.columns, p->taps * p->x.shape.channels};
    return pixels(out->x.shape) * out->x.shape.channels;
}

static double plan_taps(const problem *p, clift_cuda_conv *out)
{
    out->method = CLIFT_CONV_TAPS;
    out->finish = (clift_pool){p->conv->rows, p->conv->columns};
    out->y.shape = (clift_shape){p->x.shape.rows, p->x.shape.columns, p->taps * p->out.channels};
    return pixels(out->y.shape) * out->y.shape.channels;
}

/* Each planner gives the cells of the tensor that it adds. */
static double plan(const problem *p, bool may_use_cudnn, clift_cuda_conv *out)
{
    const int channels = p->x.shape.channels, filters = p->out.channels;
    if (may_use_cudnn && p->taps > 1 && pixels(p->x.shape) > 1 && pixels(p->out) > 1 &&
        CLIFT_MIN(channels, filters) >= CUDNN_FEWEST_CHANNELS)
        return plan_cudnn(p, out);
    const double by_im2col = pixels(p->out) * ((double)p->taps * channels + filters);
    const double by_taps = pixels(p->x.shape) * p->taps * filters;
    return by_im2col < by_taps ? plan_im2col(p, out) : plan_taps(p, out);
}

clift_status clift_cuda_conv_plan(const clift_node *node, clift_cuda_tensor x, clift_span rows,
                                  bool may_use_cudnn, clift_cuda_conv *out, clift_error *err)
{
    const clift_conv *conv = &node->conv;
    const problem p = {.conv = conv,
                       .x = x,
                       .out = {rows.end - rows.begin, node->shape.columns, conv->filters},
                       .first_row = rows.begin,
                       .taps = conv->rows.taps * conv->columns.taps,
                       .all_rows = rows.end - rows.begin == node->shape.rows};

    *out = (clift_cuda_conv){
        .x = x, .y.shape = p.out, .finish = {skipping(-rows.begin), CLIFT_NO_SLIDE}};
    if (plan(&p, may_use_cudnn, out) > CLIFT_MAX_CELLS)
        return clift_fail(err, CLIFT_EDEVICE,
                          "a convolution of %d taps is too large for the GPU; set `device` to cpu",
                          p.taps);
    out->weight_bytes = clift_conv_weight_count(conv, x.shape.channels) * sizeof(float);
    if (out->x.buffer == CLIFT_CUDA_SCRATCH)
        out->x = clift_cuda_temporary(CLIFT_CUDA_SCRATCH, out->x.shape);
    out->y = clift_cuda_temporary(CLIFT_CUDA_PRODUCT, out->y.shape);
    return CLIFT_OK;
}

/* The graph's order, [tap][channel][filter], is already that of a matrix for patches. cuDNN takes
 * [filter][tap][channel], and products by tap need [channel][tap][filter]. */
clift_status clift_cuda_conv_pack(const clift_gpu *gpu, const clift_conv *source, int channels,
                                  clift_cuda_conv *conv, clift_error *err)
{
    const size_t count = clift_conv_weight_count(source, channels);
    const int taps = source->rows.taps * source->columns.taps, filters = source->filters;
    if (conv->method == CLIFT_CONV_IM2COL)
        return clift_gpu_copy(gpu, source->weights, count, &conv->weights, err);

    float *packed = malloc(conv->weight_bytes);
    if (!packed)
        return clift_out_of_memory(err);
    const float *from = source->weights;
    for (int tap = 0; tap < taps; tap++)
        for (int c = 0; c < channels; c++)
            for (int f = 0; f < filters; f++)
                packed[conv->method == CLIFT_CONV_CUDNN ? (f * taps + tap) * channels + c
                                                        : (c * taps + tap) * filters + f] = *from++;
    const clift_status status = clift_gpu_copy(gpu, packed, count, &conv->weights, err);
    free(packed);
    return status;
}
