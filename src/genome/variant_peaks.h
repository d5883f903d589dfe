/* The peaks whose predicted counts give an allele its quantile, chosen and ordered as
 * variant-scorer does. */
#ifndef CLIFT_GENOME_VARIANT_PEAKS_H
#define CLIFT_GENOME_VARIANT_PEAKS_H

#include "genome/variant_set.h"

typedef struct {
    const char *contig_name;
    int contig;
    int64_t line, start, end, centre;
    double rank;      /* column 9 */
    char *statistics; /* columns 6 to 9, separated by tabs */
} clift_variant_peak;

/** Starts as {0}, but for what `centring` is to ask of the reader. */
typedef struct {
    clift_centring centring;
    clift_variant_peak *items;
    size_t count;
    uint32_t crc; /* of their columns */
} clift_variant_peaks;

/** Release the peaks even on failure.
 *  @param out a sample for each peak, and the list of those skipped. */
CLIFT_NODISCARD clift_status clift_variant_peaks_read(clift_variant_source source,
                                                      clift_variant_peaks *peaks,
                                                      clift_samples **out, clift_error *err);
void clift_variant_peaks_release(clift_variant_peaks *peaks);

#endif
