/* The file holds, in order: the header, the contigs' names, the values and their index, and each
 * zoom level's records and their index. Only the values go straight there; the rest is kept in
 * scratch files until the end. */
#include "store/bigwig_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "store/bigwig_trees.h"
#include "store/chunk.h"

enum {
    BLOCK_VALUES = 4096,
    BLOCK_RECORDS = 512,
    FIRST_ZOOM = 64, /* bases per record, so the level is an eighth of the values' size */
    ZOOM_STEP = 4
};

typedef struct {
    clift_bw_section section;
    float values[BLOCK_VALUES];
} value_block;

/* What is known of the bases from `start` to `end`, not all of which need have a value. */
typedef struct {
    uint32_t contig, start, end;
    clift_bw_summary summary;
} zoom_span;

typedef struct {
    uint32_t bases_per_record; /* a record never crosses a multiple of this */
    zoom_span open;            /* the record still growing, unless it has no bases */
    clift_bw_zoom_record records[BLOCK_RECORDS];
    size_t held, record_count;
    clift_bw_stream blocks, entries;
} zoom_level;

struct clift_bigwig_writer {
    clift_folder *folder;
    const char *name;
    const clift_track_contig *contigs;
    size_t contig_count;
    int cause; /* of every stream */
    clift_bw_stream out, entries;
    clift_bw_header header;
    value_block block; /* when empty, its section still says where the last value ended */
    zoom_level zooms[CLIFT_BW_MAX_ZOOMS];
    struct libdeflate_compressor *compressor;
    uint8_t packed[2 * sizeof(value_block)]; /* far above deflate's worst case */
};

_Static_assert(BLOCK_RECORDS * sizeof(clift_bw_zoom_record) <= sizeof(value_block),
               "the header gives a block of values as the largest");

static clift_status outcome(const clift_bigwig_writer *writer, clift_error *err)
{
    return writer->cause
               ? clift_folder_write_failed(writer->folder, writer->name, writer->cause, err)
               : CLIFT_OK;
}

static clift_status open_scratch(clift_bigwig_writer *writer, clift_bw_stream *stream,
                                 clift_error *err)
{
    stream->cause = &writer->cause;
    return clift_folder_scratch(writer->folder, &stream->file, err);
}

/* Levels go up until one record spans the longest contig. */
static clift_status open_zooms(clift_bigwig_writer *writer, clift_error *err)
{
    int64_t longest = 0;
    for (size_t i = 0; i < writer->contig_count; i++)
        longest = CLIFT_MAX(longest, writer->contigs[i].length);
    for (uint32_t bases = FIRST_ZOOM;; bases *= ZOOM_STEP) {
        zoom_level *zoom = &writer->zooms[writer->header.zoom_count++];
        zoom->bases_per_record = bases;
        clift_status status;
        if ((status = open_scratch(writer, &zoom->blocks, err)) ||
            (status = open_scratch(writer, &zoom->entries, err)) || bases >= longest ||
            writer->header.zoom_count == CLIFT_BW_MAX_ZOOMS)
            return status;
    }
}

static clift_status begin_file(clift_bigwig_writer *writer, clift_error *err)
{
    const char *path;
    clift_status status = clift_folder_stage(writer->folder, writer->name, &path, err);
    if (status)
        return status;
    clift_bw_stream *out = &writer->out;
    *out = (clift_bw_stream){.file = fopen(path, "we"), .cause = &writer->cause};
    if (!out->file)
        return clift_folder_write_failed(writer->folder, writer->name, errno, err);

    writer->header = (clift_bw_header){.magic = CLIFT_BW_MAGIC,
                                       .version = CLIFT_BW_VERSION,
                                       .names_offset = sizeof writer->header,
                                       .summary_offset = offsetof(clift_bw_header, summary),
                                       .largest_block = sizeof(value_block)};
    clift_bw_put(out, &writer->header, sizeof writer->header);
    if ((status = clift_bw_put_name_tree(out, writer->contigs, writer->contig_count, err)))
        return clift_wrap(err, status, "%s", writer->name);
    writer->header.data_offset = out->size;
    clift_bw_put(out, &(uint64_t){0}, sizeof(uint64_t)); /* the number of blocks */
    return outcome(writer, err);
}

clift_status clift_bigwig_writer_create(clift_folder *folder, const char *name,
                                        const clift_track_contig *contigs, size_t contig_count,
                                        clift_bigwig_writer **out, clift_error *err)
{
    clift_bigwig_writer *writer = calloc(1, sizeof *writer);
    clift_status status;
    *out = NULL;
    if (!writer)
        return clift_out_of_memory(err);
    writer->folder = folder;
    writer->name = name;
    writer->contigs = contigs;
    writer->contig_count = contig_count;
    writer->block.section = (clift_bw_section){.step = 1, .span = 1, .type = CLIFT_BW_FIXED_STEP};
    if (!(writer->compressor = libdeflate_alloc_compressor(CLIFT_DEFLATE_LEVEL)))
        status = clift_out_of_memory(err);
    else if (!(status = begin_file(writer, err)) &&
             !(status = open_scratch(writer, &writer->entries, err)))
        status = open_zooms(writer, err);
    if (status)
        clift_bigwig_writer_free(writer);
    else
        *out = writer;
    return status;
}

static void close_stream(clift_bw_stream *stream)
{
    if (stream->file && fclose(stream->file) && !*stream->cause)
        *stream->cause = errno;
    stream->file = NULL;
}

void clift_bigwig_writer_free(clift_bigwig_writer *writer)
{
    if (!writer)
        return;
    close_stream(&writer->out);
    close_stream(&writer->entries);
    for (size_t level = 0; level < writer->header.zoom_count; level++) {
        close_stream(&writer->zooms[level].blocks);
        close_stream(&writer->zooms[level].entries);
    }
    libdeflate_free_compressor(writer->compressor);
    free(writer);
}

static void put_block(clift_bigwig_writer *writer, clift_bw_stream *blocks,
                      clift_bw_stream *entries, clift_bw_range range, const void *bytes,
                      size_t size)
{
    const clift_bw_range_entry entry = {.range = range,
                                        .offset = blocks->size,
                                        .size = libdeflate_zlib_compress(writer->compressor, bytes,
                                                                         size, writer->packed,
                                                                         sizeof writer->packed)};
    clift_bw_put(blocks, writer->packed, entry.size);
    clift_bw_put(entries, &entry, sizeof entry);
}

static void flush_records(clift_bigwig_writer *writer, zoom_level *zoom)
{
    if (!zoom->held)
        return;
    const clift_bw_zoom_record *first = zoom->records, *last = &zoom->records[zoom->held - 1];
    const clift_bw_range range = {first->contig, first->start, last->contig, last->end};
    put_block(writer, &zoom->blocks, &zoom->entries, range, first, zoom->held * sizeof *first);
    zoom->held = 0;
}

static void close_record(clift_bigwig_writer *writer, zoom_level *zoom)
{
    const zoom_span *open = &zoom->open;
    if (!open->summary.bases)
        return;
    if (zoom->held == BLOCK_RECORDS || zoom->records[0].contig != open->contig)
        flush_records(writer, zoom);
    zoom->records[zoom->held++] =
        (clift_bw_zoom_record){open->contig,        open->start,
                               open->end,           open->summary.bases,
                               open->summary.least, open->summary.greatest,
                               open->summary.sum,   open->summary.sum_of_squares};
    zoom->record_count++;
    zoom->open.summary.bases = 0;
}

static clift_bw_summary merge(clift_bw_summary a, clift_bw_summary b)
{
    if (!a.bases)
        return b;
    return (clift_bw_summary){a.bases + b.bases, CLIFT_MIN(a.least, b.least),
                              CLIFT_MAX(a.greatest, b.greatest), a.sum + b.sum,
                              a.sum_of_squares + b.sum_of_squares};
}

/* `part` lies within one record of the first level, and so of every level. */
static void add_to_zooms(clift_bigwig_writer *writer, const zoom_span *part)
{
    for (size_t level = 0; level < writer->header.zoom_count; level++) {
        zoom_level *zoom = &writer->zooms[level];
        zoom_span *open = &zoom->open;
        if (open->contig != part->contig ||
            open->start / zoom->bases_per_record != part->start / zoom->bases_per_record)
            close_record(writer, zoom);
        *open = (zoom_span){part->contig, open->summary.bases ? open->start : part->start,
                            part->end, merge(open->summary, part->summary)};
    }
    writer->header.summary = merge(writer->header.summary, part->summary);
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

static void flush_values(clift_bigwig_writer *writer)
{
    clift_bw_section *section = &writer->block.section;
    if (!section->count)
        return;
    const clift_bw_range range = {section->contig, section->start, section->contig, section->end};
    put_block(writer, &writer->out, &writer->entries, range, &writer->block,
              sizeof *section + section->count * sizeof(float));
    for (uint32_t start = section->start, count; start < section->end; start += count) {
        count = CLIFT_MIN(section->end - start, FIRST_ZOOM - start % FIRST_ZOOM);
        const float *values = &writer->block.values[start - section->start];
        add_to_zooms(writer,
                     &(zoom_span){section->contig, start, start + count, summarise(values, count)});
    }
    section->start = section->end;
    section->count = 0;
}

static clift_status check_values(const clift_bigwig_writer *writer, size_t contig, int64_t start,
                                 const float *values, size_t count, clift_error *err)
{
    if (contig >= writer->contig_count)
        return clift_fail(err, CLIFT_EINVAL, "there is no contig %zu", contig);
    const char *name = writer->contigs[contig].name;
    const clift_bw_section *last = &writer->block.section;
    if (start < 0 || start > writer->contigs[contig].length - (int64_t)count)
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

clift_status clift_bigwig_writer_add(clift_bigwig_writer *writer, size_t contig, int64_t start,
                                     const float *values, size_t count, clift_error *err)
{
    const clift_status status = check_values(writer, contig, start, values, count, err);
    if (status)
        return clift_wrap(err, status, "%s", writer->name);
    clift_bw_section *section = &writer->block.section;
    if (contig != section->contig || start != section->end) {
        flush_values(writer);
        section->contig = contig;
        section->start = section->end = start;
    }
    for (size_t done = 0, taken; done < count; done += taken) {
        taken = CLIFT_MIN(count - done, (size_t)BLOCK_VALUES - section->count);
        memcpy(&writer->block.values[section->count], values + done, taken * sizeof *values);
        section->count += taken;
        section->end += taken;
        if (section->count == BLOCK_VALUES)
            flush_values(writer);
    }
    return outcome(writer, err);
}

static clift_bw_zoom_header put_zoom(clift_bigwig_writer *writer, zoom_level *zoom)
{
    close_record(writer, zoom);
    flush_records(writer, zoom);
    clift_bw_stream *out = &writer->out;
    const uint64_t data_offset = out->size;
    clift_bw_put(out, &(uint32_t){zoom->record_count}, sizeof(uint32_t));

    const uint64_t first_block = out->size, index_offset = first_block + zoom->blocks.size;
    clift_bw_rewind(&zoom->blocks);
    while (out->size < index_offset) {
        const size_t size = CLIFT_MIN(index_offset - out->size, sizeof writer->packed);
        clift_bw_get(&zoom->blocks, writer->packed, size);
        clift_bw_put(out, writer->packed, size);
    }
    clift_bw_put_range_tree(out, &zoom->entries, first_block, BLOCK_RECORDS);
    return (clift_bw_zoom_header){zoom->bases_per_record, 0, data_offset, index_offset};
}

static void overwrite(clift_bw_stream *out, uint64_t offset, const void *bytes, size_t size)
{
    if (!*out->cause && fseeko(out->file, offset, SEEK_SET))
        *out->cause = errno;
    clift_bw_put(out, bytes, size);
}

clift_status clift_bigwig_writer_finish(clift_bigwig_writer *writer, clift_error *err)
{
    clift_bw_stream *out = &writer->out;
    clift_bw_header *header = &writer->header;
    flush_values(writer);
    header->index_offset = out->size;
    clift_bw_put_range_tree(out, &writer->entries, 0, 1);
    for (size_t level = 0; level < header->zoom_count; level++)
        header->zooms[level] = put_zoom(writer, &writer->zooms[level]);
    clift_bw_put(out, &(uint32_t){CLIFT_BW_MAGIC}, sizeof(uint32_t));

    const uint64_t block_count = writer->entries.size / sizeof(clift_bw_range_entry);
    overwrite(out, header->data_offset, &block_count, sizeof block_count);
    overwrite(out, 0, header, sizeof *header);
    close_stream(out);
    return outcome(writer, err);
}
