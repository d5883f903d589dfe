/* A bigWig's zoom levels. Their records wait in scratch files, and are compressed at the end. */
#ifndef CLIFT_STORE_BIGWIG_ZOOMS_H
#define CLIFT_STORE_BIGWIG_ZOOMS_H

#include "base/util.h"
#include "store/bigwig_trees.h"

enum { CLIFT_BW_BLOCK_RECORDS = 512 };

typedef struct {
    uint32_t bases_per_record; /* a power of two; a record never crosses a multiple of it */
    clift_bw_span open;        /* the record still growing, unless it has no bases */
    clift_bw_zoom_record records[CLIFT_BW_BLOCK_RECORDS];
    size_t held, record_count;
    clift_bw_stream blocks, entries; /* not yet compressed */
} clift_bw_zoom;

static inline clift_bw_summary clift_bw_merge(clift_bw_summary a, clift_bw_summary b)
{
    if (!a.bases)
        return b;
    return (clift_bw_summary){a.bases + b.bases, CLIFT_MIN(a.least, b.least),
                              CLIFT_MAX(a.greatest, b.greatest), a.sum + b.sum,
                              a.sum_of_squares + b.sum_of_squares};
}

/** The spans come in order, and each lies within one record. */
void clift_bw_zoom_add(clift_bw_zoom *zoom, const clift_bw_span *spans, size_t count);

/** Puts the level's records and their index in `out`. `entries` is an empty scratch file. */
CLIFT_NODISCARD clift_status clift_bw_zoom_put(clift_bw_zoom *zoom, int threads,
                                               clift_bw_stream *out, clift_bw_stream *entries,
                                               clift_bw_zoom_header *header, clift_error *err);

#endif
