/* Values on their way into a bigWig: checked, cut into blocks, compressed and summarised. Workers
 * fill batches side by side. */
#ifndef CLIFT_STORE_BIGWIG_BATCH_H
#define CLIFT_STORE_BIGWIG_BATCH_H

#include "base/bigwig_format.h"
#include "base/buffer.h"

typedef struct {
    const char *name;
    int64_t length;
} clift_track_contig;

enum {
    /** A block ends after this many values, at a gap, and with its batch. */
    CLIFT_BW_BLOCK_VALUES = 4096,
    CLIFT_BW_FIRST_ZOOM = 64 /* bases per record, so the level is an eighth of the values' size */
};

typedef struct {
    clift_bw_section section;
    float values[CLIFT_BW_BLOCK_VALUES];
} clift_bw_value_block;

/** What is known of the bases from `start` to `end`, not all of which need have a value. */
typedef struct {
    uint32_t contig, start, end;
    clift_bw_summary summary;
} clift_bw_span;

/** Compressed blocks, end to end. Starts as {0}. */
typedef struct {
    clift_buffer bytes;
    clift_buffer entries; /* a clift_bw_range_entry for each, with offsets into those bytes */
    struct libdeflate_compressor *compressor;
} clift_bw_blocks;

CLIFT_NODISCARD clift_status clift_bw_blocks_add(clift_bw_blocks *blocks, clift_bw_range range,
                                                 const void *bytes, size_t size, clift_error *err);
void clift_bw_blocks_release(clift_bw_blocks *blocks);

/** Starts as {contigs, count}. One thread at a time. */
typedef struct {
    const clift_track_contig *contigs;
    size_t contig_count;
    clift_bw_blocks blocks;
    clift_buffer spans;        /* each within one block, and one record of the first zoom level */
    clift_bw_value_block open; /* when empty, its section still says where the last value ended */
} clift_bigwig_batch;

/** Adds the bases [start, start + count) of contigs[contig], counted from 0.
 *  @return CLIFT_EINVAL unless they lie within the contig and after all earlier ones, by contig
 *  index and then position, and the values are finite. */
CLIFT_NODISCARD clift_status clift_bigwig_batch_add(clift_bigwig_batch *batch, size_t contig,
                                                    int64_t start, const float *values,
                                                    size_t count, clift_error *err);
/** Ends the last block, ready for the writer. */
CLIFT_NODISCARD clift_status clift_bigwig_batch_end(clift_bigwig_batch *batch, clift_error *err);
/** Empties it, for any other values. */
void clift_bigwig_batch_clear(clift_bigwig_batch *batch);
void clift_bigwig_batch_release(clift_bigwig_batch *batch);

#endif
