#include "cpu/conv/panels.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/memory.h"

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
