/* Products of matrices, which skip the zeros in their input when it has many, as after a ReLU. Both
 * kernels read the same weights, and add the same terms in the same order. So they give the same
 * bits, and each tile may take whichever is faster. */
#include "cpu/conv/panels.h"

enum {
    BLOCK_CHANNELS = 768,     /* two blocks' weights fit in cache */
    CACHED_WEIGHTS = 32 << 10 /* floats; fewer need no prefetching */
};

static const double MOST_NONZERO = 0.7; /* a little under where the two break even */

/* Scratch holds any integers and their scales, then the masks. */
static size_t integer_floats(const clift_panels *panels, size_t pixels)
{
    return panels->unpaired ? CLIFT_ROUND_UP(pixels * (panels->channels + 1), CLIFT_LINE_FLOATS)
                            : 0;
}

size_t clift_product_scratch(const clift_panels *panels, int pixels)
{
    return integer_floats(panels, pixels) + clift_mask_floats(pixels, panels->channels);
}

static clift_dequantise dequantise_for(const clift_panels *panels, const float *pixel_scales,
                                       int filter, int channel_end)
{
    return pixel_scales && channel_end >= panels->channels
               ? (clift_dequantise){pixel_scales, panels->scales + filter, panels->bias + filter}
               : (clift_dequantise){0};
}

static void multiply_dense(const clift_panels *panels, clift_product p, const float *pixel_scales)
{
    const int channels = panels->channels, width = panels->panel_filters;
    const bool far = (ptrdiff_t)channels * panels->filters > CACHED_WEIGHTS;
    clift_panel_run run = {.pixels = p.pixels,
                           .taps = 1,
                           .panel_filters = width,
                           .pixel_step = channels,
                           .pixel_offsets = p.offsets,
                           .y_step = panels->filters};

    for (int first = 0; first < panels->filters; first += width)
        for (int c = 0; c < channels; c += BLOCK_CHANNELS) {
            run.channels = CLIFT_MIN(BLOCK_CHANNELS, channels - c);
            run.filters = CLIFT_MIN(width, panels->filters - first);
            run.x = p.x + c;
            run.weights = panels->weights + first / width * panels->panel_step + c * width;
            run.bias = c == 0 ? panels->bias + first : NULL;
            run.dequantise = dequantise_for(panels, pixel_scales, first, c + BLOCK_CHANNELS);
            run.y = p.y + first;
            const bool last = first + width >= panels->filters && c + BLOCK_CHANNELS >= channels;
            const ptrdiff_t weights = (ptrdiff_t)run.channels * width;
            run.prefetch =
                far ? (clift_floats){last ? p.next->weights : run.weights + weights, weights}
                    : clift_prefetch_take(p.other, weights * p.pixels * (pixel_scales ? 2 : 1));
            panels->kernel(&run);
        }
}

static void multiply_sparse(const clift_cpu_isa *isa, const clift_panels *panels, clift_product p,
                            const float *pixel_scales, const uint64_t *masks)
{
    const int width = panels->panel_filters;
    clift_sparse_product run = {.pixels = p.pixels,
                                .x_step = panels->channels,
                                .mask_step = clift_mask_words(panels->channels),
                                .panel_step = panels->panel_step,
                                .y_step = panels->filters,
                                .integers = pixel_scales};

    for (int first = 0; first < panels->filters; first += CLIFT_SPARSE_VECTORS * isa->lanes)
        for (int c = 0; c < panels->channels; c += CLIFT_MASK_BITS) {
            run.x = p.x + c;
            run.masks = masks + c / CLIFT_MASK_BITS;
            run.weights = panels->weights + first / width * panels->panel_step + c * width;
            run.bias = c == 0 ? panels->bias + first : NULL;
            run.dequantise = dequantise_for(panels, pixel_scales, first, c + CLIFT_MASK_BITS);
            run.y = p.y + first;
            isa->sparse_product(&run);
        }
}

/* Sets the pixels' masks. */
static bool is_sparse(const clift_cpu_isa *isa, const clift_panels *panels, const float *x,
                      int pixels, uint64_t *masks)
{
    size_t nonzero = 0;
    isa->find_nonzero(x, panels->channels, (clift_shape){pixels, 1, 1, panels->channels}, masks);
    for (int i = 0; i < pixels * clift_mask_words(panels->channels); i++)
        nonzero += __builtin_popcountll(masks[i]);
    return (double)nonzero < MOST_NONZERO * pixels * panels->channels;
}

bool clift_panels_multiply(const clift_cpu_isa *isa, const clift_panels *panels, clift_product p)
{
    const ptrdiff_t channels = panels->channels;
    float *pixel_scales = NULL;
    if (panels->unpaired) {
        pixel_scales = p.scratch + p.pixels * channels;
        isa->quantise(&(clift_quantise){p.pixels, panels->unpaired, p.x, p.offsets, panels->gains,
                                        p.scratch, pixel_scales});
        p.x = p.scratch;
        p.offsets = NULL;
    }
    if (p.may_be_sparse && channels >= CLIFT_MASK_BITS / 2 &&
        panels->filters % (CLIFT_SPARSE_VECTORS * isa->lanes) == 0) {
        uint64_t *masks = (uint64_t *)(p.scratch + integer_floats(panels, p.pixels));
        /* One pixel is enough to show that most layers are dense. */
        if (is_sparse(isa, panels, p.x + p.pixels / 2 * channels, 1, masks) &&
            is_sparse(isa, panels, p.x, p.pixels, masks)) {
            multiply_sparse(isa, panels, p, pixel_scales, masks);
            return true;
        }
    }
    multiply_dense(panels, p, pixel_scales);
    return false;
}
