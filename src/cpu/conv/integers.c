/* Weights as 16-bit integers, for `fast` precision. Their products take half the instructions.
 *
 * A sum cannot overflow 32 bits, because it is at most the product of two L2 norms, and each pixel
 * and each filter is scaled to a fixed norm. With 512 channels, that keeps 13 to 14 bits of each.
 * Each channel's own scale first moves from its weights to its inputs, so that a channel with small
 * values and large weights loses no more digits than the others. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/conv/panels.h"
#include "cpu/memory.h"

enum { FILTER_NORM = 65000 };

/* Rounding adds at most half the root of the channels to a norm. */
_Static_assert(CLIFT_MOST_INTEGER_CHANNELS <= 200 * 200 &&
                   (CLIFT_INPUT_NORM + 100LL) * (FILTER_NORM + 100) <= INT32_MAX,
               "sums must fit");

/* A channel's largest weight; or NaN, which reaches the outputs, if any is not finite. */
static float find_gain(const float *weights, int filters)
{
    uint32_t largest = 0; /* the bits of a magnitude sort as it does, and vectorise */
    for (int f = 0; f < filters; f++) {
        uint32_t bits;
        memcpy(&bits, weights + f, sizeof bits);
        largest = CLIFT_MAX(largest, bits & INT32_MAX);
    }
    float gain;
    memcpy(&gain, &largest, sizeof gain);
    return !isfinite(gain) ? NAN : gain < FLT_MIN ? 0 : gain;
}

/* Sets the gains and the filters' scales. `work` has two zeros for each filter. */
static void find_scales(clift_panels *panels, const float *weights, float *restrict work)
{
    const int filters = panels->filters;
    float *squares = work, *largest = work + filters;
    for (int c = 0; c < panels->unpaired; c++, weights += filters) {
        const float gain = panels->gains[c] = find_gain(weights, filters), inverse = 1 / gain;
        for (int f = 0; gain > 0 && f < filters; f++) {
            const float w = fabsf(weights[f] * inverse);
            squares[f] += w * w;
            largest[f] = CLIFT_MAX(largest[f], w);
        }
    }
    for (int f = 0; f < filters; f++)
        panels->scales[f] = CLIFT_MAX(
            CLIFT_MAX(sqrtf(squares[f]) / FILTER_NORM, largest[f] / (INT16_MAX - 1)), 0x1p-60f);
}

/* Writes a channel's weights into one half of each word. */
static void round_channel(const clift_panels *panels, const float *weights, float gain, int shift,
                          uint32_t *restrict words)
{
    const float inverse = 1 / gain;
    for (int f = 0; f < panels->filters; f++) {
        const float w = weights[f] * inverse / panels->scales[f];
        words[f] |= (uint32_t)(uint16_t)(int)(w + copysignf(0.5f, w)) << shift;
    }
}

clift_status clift_panels_pack_integers(clift_panels *panels, const clift_cpu_isa *isa,
                                        const float *weights, const float *bias, clift_error *err)
{
    const int channels = panels->channels, filters = panels->filters, lanes = isa->lanes;
    const int padded = CLIFT_ROUND_UP(channels, 2 * lanes);
    *panels = (clift_panels){isa->wide_integers,
                             1,
                             padded / 2,
                             filters,
                             clift_panel_filters(filters, lanes, isa->wide_panel),
                             1,
                             .unpaired = channels};
    panels->gains = clift_cpu_allocate(padded * sizeof(float));
    panels->scales = clift_cpu_allocate((filters + panels->panel_filters) * sizeof(float));
    float *work = calloc(2 * filters, sizeof *work);
    uint32_t *words = calloc((size_t)panels->channels * filters, sizeof *words);
    clift_status status =
        panels->gains && panels->scales && work && words ? CLIFT_OK : clift_out_of_memory(err);

    if (!status) {
        find_scales(panels, weights, work);
        for (int c = 0; c < channels; c++)
            if (panels->gains[c] > 0)
                round_channel(panels, weights + (size_t)c * filters, panels->gains[c],
                              c / lanes % 2 * 16,
                              words + (size_t)(c / lanes / 2 * lanes + c % lanes) * filters);
        status = clift_panels_pack(panels, (const float *)words, bias, err);
    }
    free(words);
    free(work);
    return status;
}
