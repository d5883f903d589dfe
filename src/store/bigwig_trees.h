/* A bigWig's two kinds of index, written root first, and the stream that they are written to. */
#ifndef CLIFT_STORE_BIGWIG_TREES_H
#define CLIFT_STORE_BIGWIG_TREES_H

#include <stdio.h>

#include "base/appender.h"
#include "store/bigwig_batch.h"

/** A file that notes failures instead of returning them, so that a run of calls needs one check. */
typedef struct {
    FILE *file;
    clift_appender appender;
    int *cause; /* receives the first errno */
} clift_bw_stream;

/** The bytes put so far. */
static inline uint64_t clift_bw_size(const clift_bw_stream *stream)
{
    return stream->appender.end;
}

void clift_bw_put(clift_bw_stream *stream, const void *bytes, size_t size);
/** Puts the blocks' bytes in `out`, and where they then are in `entries`. */
void clift_bw_put_blocks(clift_bw_stream *out, clift_bw_stream *entries,
                         const clift_bw_blocks *blocks);
/** Writes all that was put, ready to be read from its start. */
void clift_bw_rewind(clift_bw_stream *stream);
/** Reads on from a rewind. Gives zeros on failure. */
void clift_bw_get(clift_bw_stream *stream, void *bytes, size_t size);

/** Puts the B+ tree from names to contigs, of which there is at least one.
 *  @return CLIFT_EINVAL if a bigWig cannot describe them. */
CLIFT_NODISCARD clift_status clift_bw_put_name_tree(clift_bw_stream *out,
                                                    const clift_track_contig *contigs, size_t count,
                                                    clift_error *err);

/** Puts the R-tree of the blocks that end here. `entries` holds a clift_bw_range_entry for each, in
 *  order. */
void clift_bw_put_range_tree(clift_bw_stream *out, clift_bw_stream *entries,
                             uint32_t items_per_block);

#endif
