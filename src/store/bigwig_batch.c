#include "store/bigwig_batch.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "store/chunk.h"

clift_status clift_bw_blocks_add(clift_bw_blocks *blocks, clift_bw_range range, const void *bytes,
                                 size_t size, clift_error *err)
{
    clift_bw_range_entry entry = {range, .offset = blocks->bytes.size};
    const size_t room = libdeflate_zlib_compress_bound(NULL, size);

    if ((!blocks->compressor &&
         !(blocks->compressor = libdeflate_alloc_compressor(CLIFT_DEFLATE_LEVEL))) ||
        clift_buffer_resize(&blocks->bytes, entry.offset + room, err))
        return clift_out_of_memory(err);
    entry.size = libdeflate_zlib_compress(blocks->compressor, bytes, size,
                                          blocks->bytes.data + entry.offset, room);
    blocks->bytes.size = entry.offset + entry.size;
    return clift_buffer_append(&blocks->entries, &entry, sizeof entry, err);
}

void clift_bw_blocks_release(clift_bw_blocks *blocks)
{
    libdeflate_free_compressor(blocks->compressor);
    free(blocks->bytes.data);
    free(blocks->entries.data);
}

static clift_bw_summary summarise(const float *values, size_t count)
{
    clift_bw_summary summary = {.bases = count, .least = values[0], .greatest = values[0]};
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        summary.least = CLIFT_MIN(summary.least, value);
        summary.greatest = CLIFT_MAX(summary.greatest, value);
        summary.sum += value;
        summary.sum_of_squares += value * value;
    }
    return summary;
}

clift_status clift_bigwig_batch_end(clift_bigwig_batch *batch, clift_error *err)
{
    clift_bw_section *section = &batch->open.section;
    if (!section->count)
        return CLIFT_OK;
    section->step = section->span = 1;
    section->type = CLIFT_BW_FIXED_STEP;
    const clift_bw_range range = {section->contig, section->start, section->contig, section->end};
    clift_status status = clift_bw_blocks_add(
        &batch->blocks, range, &batch->open, sizeof *section + section->count * sizeof(float), err);
    for (uint32_t start = section->start, count; !status && start < section->end; start += count) {
        count = CLIFT_MIN(section->end - start, CLIFT_BW_FIRST_ZOOM - start % CLIFT_BW_FIRST_ZOOM);
        const clift_bw_span span = {section->contig, start, start + count,
                                    summarise(&batch->open.values[start - section->start], count)};
        status = clift_buffer_append(&batch->spans, &span, sizeof span, err);
    }
    section->start = section->end;
    section->count = 0;
    return status;
}

static clift_status check_values(const clift_bigwig_batch *batch, size_t contig, int64_t start,
                                 const float *values, size_t count, clift_error *err)
{
    if (contig >= batch->contig_count)
        return clift_fail(err, CLIFT_EINVAL, "there is no contig %zu", contig);
    const char *name = batch->contigs[contig].name;
    const clift_bw_section *last = &batch->open.section;
    if (start < 0 || start > batch->contigs[contig].length - (int64_t)count)
        return clift_fail(err, CLIFT_EINVAL, "%zu values from %s:%" PRId64 " go outside the contig",
                          count, name, start);
    if (contig < last->contig || (contig == last->contig && start < last->end))
        return clift_fail(err, CLIFT_EINVAL, "%s:%" PRId64 " is out of order", name, start);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return clift_fail(err, CLIFT_EINVAL,
                              "the value at %s:%" PRId64 " is %g, which a track cannot show", name,
                              start + (int64_t)i, values[i]);
    return CLIFT_OK;
}

clift_status clift_bigwig_batch_add(clift_bigwig_batch *batch, size_t contig, int64_t start,
                                    const float *values, size_t count, clift_error *err)
{
    clift_bw_section *section = &batch->open.section;
    clift_status status = check_values(batch, contig, start, values, count, err);

    if (!status && (contig != section->contig || start != section->end)) {
        status = clift_bigwig_batch_end(batch, err);
        section->contig = contig;
        section->start = section->end = start;
    }
    for (size_t done = 0, taken; !status && done < count; done += taken) {
        taken = CLIFT_MIN(count - done, (size_t)CLIFT_BW_BLOCK_VALUES - section->count);
        memcpy(&batch->open.values[section->count], values + done, taken * sizeof *values);
        section->count += taken;
        section->end += taken;
        if (section->count == CLIFT_BW_BLOCK_VALUES)
            status = clift_bigwig_batch_end(batch, err);
    }
    return status;
}

void clift_bigwig_batch_clear(clift_bigwig_batch *batch)
{
    batch->blocks.bytes.size = batch->blocks.entries.size = batch->spans.size = 0;
    batch->open.section = (clift_bw_section){0};
}

void clift_bigwig_batch_release(clift_bigwig_batch *batch)
{
    clift_bw_blocks_release(&batch->blocks);
    free(batch->spans.data);
}
