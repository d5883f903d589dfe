#include "store/bigwig_zooms.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/pipeline.h"
#include "base/util.h"

static void flush_records(clift_bw_zoom *zoom)
{
    if (!zoom->held)
        return;
    const clift_bw_zoom_record *first = zoom->records, *last = &zoom->records[zoom->held - 1];
    const clift_bw_range_entry entry = {{first->contig, first->start, last->contig, last->end},
                                        clift_bw_size(&zoom->blocks),
                                        zoom->held * sizeof *first};
    clift_bw_put(&zoom->blocks, first, entry.size);
    clift_bw_put(&zoom->entries, &entry, sizeof entry);
    zoom->held = 0;
}

static void close_record(clift_bw_zoom *zoom)
{
    const clift_bw_span *open = &zoom->open;
    if (!open->summary.bases)
        return;
    if (zoom->held == CLIFT_BW_BLOCK_RECORDS || zoom->records[0].contig != open->contig)
        flush_records(zoom);
    zoom->records[zoom->held++] =
        (clift_bw_zoom_record){open->contig,        open->start,
                               open->end,           open->summary.bases,
                               open->summary.least, open->summary.greatest,
                               open->summary.sum,   open->summary.sum_of_squares};
    zoom->record_count++;
    zoom->open.summary.bases = 0;
}

static bool shares_record(const clift_bw_zoom *zoom, const clift_bw_span *a, const clift_bw_span *b)
{
    return a->contig == b->contig && (a->start ^ b->start) < zoom->bases_per_record;
}

void clift_bw_zoom_add(clift_bw_zoom *zoom, const clift_bw_span *spans, size_t count)
{
    const clift_bw_span *end = spans + count;

    for (const clift_bw_span *span = spans; span < end;) {
        if (!shares_record(zoom, &zoom->open, span))
            close_record(zoom);
        clift_bw_span open = zoom->open; /* so that the sums stay in registers */
        if (!open.summary.bases)
            open = *span++;
        for (; span < end && shares_record(zoom, &open, span); span++) {
            open.end = span->end;
            open.summary = clift_bw_merge(open.summary, span->summary);
        }
        zoom->open = open;
    }
}

typedef struct {
    const clift_bw_zoom *zoom;
    clift_bw_stream *out, *entries;
    clift_bw_blocks *slots;
} packing;

static clift_status pack_block(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)worker;
    const packing *p = context;
    clift_bw_blocks *packed = &p->slots[slot];
    clift_bw_zoom_record records[CLIFT_BW_BLOCK_RECORDS];
    clift_bw_range_entry entry;
    clift_status status;

    if ((status = clift_temporary_read(p->zoom->entries.file, block * sizeof entry, &entry,
                                       sizeof entry, err)) ||
        (status =
             clift_temporary_read(p->zoom->blocks.file, entry.offset, records, entry.size, err)))
        return status;
    packed->bytes.size = packed->entries.size = 0;
    return clift_bw_blocks_add(packed, entry.range, records, entry.size, err);
}

static clift_status put_block(void *context, size_t block, int slot, clift_error *err)
{
    (void)block, (void)err;
    const packing *p = context;
    clift_bw_put_blocks(p->out, p->entries, &p->slots[slot]);
    return CLIFT_OK;
}

clift_status clift_bw_zoom_put(clift_bw_zoom *zoom, int threads, clift_bw_stream *out,
                               clift_bw_stream *entries, clift_bw_zoom_header *header,
                               clift_error *err)
{
    close_record(zoom);
    flush_records(zoom);
    clift_bw_rewind(&zoom->blocks);
    clift_bw_rewind(&zoom->entries);
    if (*out->cause)
        return CLIFT_OK;
    *header = (clift_bw_zoom_header){zoom->bases_per_record, .data_offset = clift_bw_size(out)};
    clift_bw_put(out, &(uint32_t){zoom->record_count}, sizeof(uint32_t));

    const int slots = CLIFT_SLOTS_PER_WORKER * threads;
    packing p = {zoom, out, entries, calloc(slots, sizeof *p.slots)};
    const clift_pipeline pipeline = {clift_bw_size(&zoom->entries) / sizeof(clift_bw_range_entry),
                                     threads,
                                     slots,
                                     &p,
                                     pack_block,
                                     .commit = put_block};
    const clift_status status =
        p.slots ? clift_pipeline_run(&pipeline, err) : clift_out_of_memory(err);
    for (int i = 0; p.slots && i < slots; i++)
        clift_bw_blocks_release(&p.slots[i]);
    free(p.slots);

    header->index_offset = clift_bw_size(out);
    clift_bw_put_range_tree(out, entries, CLIFT_BW_BLOCK_RECORDS);
    return status;
}
