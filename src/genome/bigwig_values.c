#include "genome/bigwig_values.h"

#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bigwig_format.h"
#include "base/util.h"

enum { DEEPEST_INDEX = 40, LARGEST_BLOCK = sizeof(clift_bw_section) + UINT16_MAX * 3 * 4 };

typedef struct {
    const clift_bigwig_values *source;
    clift_bigwig_span span;
    uint64_t bytes_left; /* a search that reads more than the whole file is going in circles */
    struct libdeflate_decompressor *decompressor;
    clift_buffer stored, inflated;
} search;

static clift_status damaged(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the bigWig is damaged");
}

static clift_status fill(search *s, uint64_t offset, uint64_t size, clift_buffer *buffer,
                         clift_error *err)
{
    if (__builtin_sub_overflow(s->bytes_left, size, &s->bytes_left))
        return damaged(err);
    return clift_file_fill(&s->source->file, offset, size, buffer, err);
}

static void set_interval(clift_bigwig_span span, uint64_t start, uint64_t end, float value)
{
    for (uint64_t base = CLIFT_MAX(start, span.start); base < CLIFT_MIN(end, span.end); base++)
        span.values[(base - span.start) * span.stride] = isnan(value) ? 0 : value;
}

/* An item is a start, an end and a value; or a start and a value; or a value alone. */
static clift_status read_items(clift_bigwig_span span, const uint8_t *block, size_t size,
                               clift_error *err)
{
    clift_bw_section section;

    if (size < sizeof section)
        return damaged(err);
    memcpy(&section, block, sizeof section);
    if (section.type < CLIFT_BW_BED_GRAPH || section.type > CLIFT_BW_FIXED_STEP)
        return damaged(err);
    const size_t coordinates = CLIFT_BW_FIXED_STEP - section.type;
    const size_t item_size = coordinates * sizeof(uint32_t) + sizeof(float);
    if (section.count * item_size > size - sizeof section)
        return damaged(err);

    for (uint64_t i = 0; section.contig == span.contig && i < section.count; i++) {
        const uint8_t *item = block + sizeof section + i * item_size;
        uint64_t start = section.start + i * section.step;
        uint32_t given;
        float value;
        if (coordinates > 0) {
            memcpy(&given, item, sizeof given);
            start = given;
        }
        if (coordinates > 1)
            memcpy(&given, item + sizeof given, sizeof given);
        memcpy(&value, item + item_size - sizeof value, sizeof value);
        set_interval(span, start, coordinates > 1 ? given : start + section.span, value);
    }
    return CLIFT_OK;
}

static clift_status read_block(search *s, clift_bw_range_entry entry, clift_error *err)
{
    size_t size = CLIFT_MIN(s->source->largest_block, LARGEST_BLOCK);
    const clift_status status = fill(s, entry.offset, entry.size, &s->stored, err);

    if (status || !size)
        return status ? status : read_items(s->span, s->stored.data, entry.size, err);
    if (clift_buffer_resize(&s->inflated, size, err) ||
        (!s->decompressor && !(s->decompressor = libdeflate_alloc_decompressor())))
        return clift_out_of_memory(err);
    if (libdeflate_zlib_decompress(s->decompressor, s->stored.data, entry.size, s->inflated.data,
                                   size, &size))
        return damaged(err);
    return read_items(s->span, s->inflated.data, size, err);
}

static uint64_t place(uint32_t contig, uint32_t base)
{
    return (uint64_t)contig << 32 | base;
}

static bool overlaps(clift_bw_range range, clift_bigwig_span span)
{
    return place(range.first_contig, range.start) < place(span.contig, span.end) &&
           place(range.last_contig, range.end) > place(span.contig, span.start);
}

/* Zeros in place of an index would otherwise read as a track without values. */
static clift_status check_has_no_blocks(search *s, clift_error *err)
{
    clift_bw_range_tree tree;
    const clift_status status = fill(s, s->source->index_offset, sizeof tree, &s->stored, err);
    if (status)
        return status;
    memcpy(&tree, s->stored.data, sizeof tree);
    return tree.block_count ? damaged(err) : CLIFT_OK;
}

static clift_status read_node(search *s, uint64_t offset, int depth, clift_error *err)
{
    clift_bw_node node;
    clift_buffer entries = {0};
    clift_status status =
        depth < DEEPEST_INDEX ? fill(s, offset, sizeof node, &s->stored, err) : damaged(err);

    if (status)
        return status;
    memcpy(&node, s->stored.data, sizeof node);
    if (node.count == 0)
        return check_has_no_blocks(s, err);
    const size_t size = clift_bw_range_entry_size(node.is_leaf);
    status = fill(s, offset + sizeof node, node.count * size, &entries, err);
    for (size_t i = 0; !status && i < node.count; i++) {
        clift_bw_range_entry entry;
        memcpy(&entry, entries.data + i * size, size);
        if (!entry.offset || (node.is_leaf && !entry.size))
            status = damaged(err);
        else if (overlaps(entry.range, s->span))
            status = node.is_leaf ? read_block(s, entry, err)
                                  : read_node(s, entry.offset, depth + 1, err);
    }
    free(entries.data);
    return status;
}

clift_status clift_bigwig_values_read(const clift_bigwig_values *source, clift_bigwig_span span,
                                      clift_error *err)
{
    search s = {source, span, .bytes_left = source->file.size};
    const clift_status status =
        read_node(&s, source->index_offset + sizeof(clift_bw_range_tree), 0, err);

    libdeflate_free_decompressor(s.decompressor);
    free(s.stored.data);
    free(s.inflated.data);
    return status;
}
