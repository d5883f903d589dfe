/* Finding and inflating a bigWig's values. libBigWig does this through one stream and one buffer
 * for the file, so that threads would have to take turns; here they share nothing that changes. */
#ifndef CLIFT_GENOME_BIGWIG_VALUES_H
#define CLIFT_GENOME_BIGWIG_VALUES_H

#include "base/file.h"

typedef struct {
    clift_file file;
    uint64_t index_offset;
    uint32_t largest_block; /* once inflated; 0 if the blocks are not compressed */
} clift_bigwig_values;

/** The bases [start, end) of the file's contig. Each has every `stride`-th of the `values`. */
typedef struct {
    uint32_t contig, start, end;
    float *values;
    size_t stride;
} clift_bigwig_span;

/** Sets the values that the file has, with 0 for NaN, and leaves the others.
 *  @return CLIFT_EFORMAT if the file is damaged. */
CLIFT_NODISCARD clift_status clift_bigwig_values_read(const clift_bigwig_values *source,
                                                      clift_bigwig_span span, clift_error *err);

#endif
