/* A product of matrices that skips the zeros in its input, as after a ReLU. It reads the dense
 * kernel's weights, and adds the same terms in the same order. So the two give the same bits, and
 * each tile may take whichever is faster. */
#include "cpu/conv/panels.h"

static const double MOST_NONZERO = 0.7; /* a little under where the two break even */

static int mask_words(const clift_panels *panels)
{
    return CLIFT_CEIL_DIV(panels->channels, CLIFT_MASK_BITS);
}

size_t clift_sparse_product_scratch(const clift_cpu_isa *isa, const clift_panels *panels,
                                    int pixels)
{
    const bool suits = panels->kernel == isa->wide && panels->channels >= CLIFT_MASK_BITS &&
                       panels->filters % (CLIFT_SPARSE_VECTORS * isa->lanes) == 0;
    return suits ? (size_t)pixels * mask_words(panels) * sizeof(uint64_t) / sizeof(float) : 0;
}

static bool is_sparse(const clift_cpu_isa *isa, const clift_panels *panels, const float *x,
                      int pixels, uint64_t *masks)
{
    size_t nonzero = 0;
    isa->find_nonzero(x, panels->channels, (clift_shape){pixels, 1, 1, panels->channels}, masks);
    for (int i = 0; i < pixels * mask_words(panels); i++)
        nonzero += __builtin_popcountll(masks[i]);
    return (double)nonzero < MOST_NONZERO * pixels * panels->channels;
}

bool clift_multiply_if_sparse(const clift_cpu_isa *isa, const clift_panels *panels, clift_product p)
{
    const int channels = panels->channels, width = panels->panel_filters;
    uint64_t *masks = (uint64_t *)p.scratch;

    /* One pixel is enough to show that most layers are dense. */
    if (!clift_sparse_product_scratch(isa, panels, 1) ||
        !is_sparse(isa, panels, p.x + (ptrdiff_t)(p.pixels / 2) * channels, 1, masks) ||
        !is_sparse(isa, panels, p.x, p.pixels, masks))
        return false;
    for (int f = 0; f < panels->filters; f += CLIFT_SPARSE_VECTORS * isa->lanes)
        for (int c = 0; c < channels; c += CLIFT_MASK_BITS)
            isa->sparse_product(&(clift_sparse_product){
                .pixels = p.pixels,
                .x = p.x + c,
                .masks = masks + c / CLIFT_MASK_BITS,
                .weights = panels->weights + f / width * panels->panel_step + c * width,
                .bias = c == 0 ? panels->bias + f : NULL,
                .y = p.y + f,
                .x_step = channels,
                .mask_step = mask_words(panels),
                .panel_step = panels->panel_step,
                .y_step = panels->filters});
    return true;
}
