#include "cpu/conv/panels.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/memory.h"

enum {
    BLOCK_CHANNELS = 768,     /* two blocks' weights fit in cache */
    CACHED_WEIGHTS = 32 << 10 /* floats; fewer need no prefetching */
};

int clift_panel_filters(int filters, int unit, int most)
{
    const int panels = CLIFT_CEIL_DIV(filters, most);
    return CLIFT_ROUND_UP(CLIFT_CEIL_DIV(filters, panels), unit);
}

/* Vectors run across the filters, or across the channels if there are too few filters. */
void clift_panels_choose_dense(clift_panels *panels, const clift_cpu_isa *isa)
{
    const int filters = panels->filters;
    const bool narrow = filters <= isa->lanes / 2 && panels->channels > 2 * filters;
    panels->kernel = narrow ? isa->narrow : isa->wide;
    panels->depth = narrow ? isa->lanes : 1;
    panels->panel_filters = narrow ? clift_panel_filters(filters, 1, isa->narrow_panel)
                                   : clift_panel_filters(filters, isa->lanes, isa->wide_panel);
}

size_t clift_panels_lay_out(clift_panels *panels)
{
    panels->tap_step =
        (ptrdiff_t)CLIFT_ROUND_UP(panels->channels, panels->depth) * panels->panel_filters;
    panels->panel_step = panels->taps * panels->tap_step;
    return CLIFT_CEIL_DIV(panels->filters, panels->panel_filters) * panels->panel_step;
}

void clift_panels_fill(const clift_panels *panels, const float *weights)
{
    const int filters = panels->filters, width = panels->panel_filters, depth = panels->depth;
    for (int tap = 0; tap < panels->taps; tap++)
        for (int c = 0; c < panels->channels; c++, weights += filters) {
            float *to =
                panels->weights + tap * panels->tap_step + (c - c % depth) * width + c % depth;
            for (int first = 0; first < filters; first += width, to += panels->panel_step) {
                const int used = CLIFT_MIN(width, filters - first);
                if (depth == 1)
                    memcpy(to, weights + first, used * sizeof *to);
                else
                    for (int f = 0; f < used; f++)
                        to[f * depth] = weights[first + f];
            }
        }
}

clift_status clift_panels_pack(clift_panels *panels, const float *weights, const float *bias,
                               clift_error *err)
{
    panels->weights = clift_cpu_allocate(clift_panels_lay_out(panels) * sizeof(float));
    panels->bias =
        clift_cpu_allocate(CLIFT_ROUND_UP(panels->filters, panels->panel_filters) * sizeof(float));
    if (!panels->weights || !panels->bias)
        return clift_out_of_memory(err);
    for (int f = 0; bias && f < panels->filters; f++)
        panels->bias[f] = bias[f] + 0.0f; /* -0 would show whether zeros were added or skipped */
    clift_panels_fill(panels, weights);
    return CLIFT_OK;
}

void clift_panels_release(clift_panels *panels)
{
    free(panels->weights);
    free(panels->bias);
    free(panels->gains);
    free(panels->scales);
}

size_t clift_product_scratch(const clift_panels *panels, int pixels)
{
    return panels->quantise ? (size_t)pixels * (panels->channels + 1) : 0;
}

void clift_panels_multiply(const clift_panels *panels, clift_product p)
{
    const int channels = panels->channels, width = panels->panel_filters;
    const bool far = (ptrdiff_t)channels * panels->filters > CACHED_WEIGHTS;
    clift_panel_run run = {.pixels = p.pixels,
                           .taps = 1,
                           .panel_filters = width,
                           .pixel_step = channels,
                           .pixel_offsets = p.offsets,
                           .y_step = panels->filters};

    if (panels->quantise) {
        float *scales = p.scratch + (ptrdiff_t)p.pixels * channels;
        panels->quantise(&(clift_quantise){p.pixels, panels->unpaired, p.x, p.offsets,
                                           panels->gains, p.scratch, scales});
        p.x = p.scratch;
        run.pixel_offsets = NULL;
        run.pixel_scales = scales;
    }
    for (int first = 0; first < panels->filters; first += width)
        for (int c = 0; c < channels; c += BLOCK_CHANNELS) {
            run.channels = CLIFT_MIN(BLOCK_CHANNELS, channels - c);
            run.filters = CLIFT_MIN(width, panels->filters - first);
            run.x = p.x + c;
            run.weights = panels->weights + first / width * panels->panel_step + c * width;
            run.bias = c == 0 ? panels->bias + first : NULL;
            run.filter_scales = panels->scales ? panels->scales + first : NULL;
            run.y = p.y + first;
            const bool last = first + width >= panels->filters && c + BLOCK_CHANNELS >= channels;
            const ptrdiff_t weights = (ptrdiff_t)run.channels * width;
            run.prefetch =
                far ? (clift_floats){last ? p.next->weights : run.weights + weights, weights}
                    : clift_prefetch_take(p.other, weights * p.pixels * (panels->quantise ? 2 : 1));
            panels->kernel(&run);
        }
}
