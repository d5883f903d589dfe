/* The file holds, in order: the header, the contigs' names, the values and their index, and each
 * zoom level's records and their index. Only the values go straight there; the rest is kept in
 * scratch files until the end. */
#include "store/bigwig_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/bigwig_zooms.h"

enum { ZOOM_STEP = 4 };

struct clift_bigwig_writer {
    clift_folder *folder;
    const char *name;
    const clift_track_contig *contigs;
    size_t contig_count;
    int cause; /* of every stream */
    clift_bw_stream out, entries;
    clift_bw_header header;
    clift_bw_span last; /* that was appended */
    clift_bw_zoom zooms[CLIFT_BW_MAX_ZOOMS];
};

_Static_assert(CLIFT_BW_BLOCK_RECORDS * sizeof(clift_bw_zoom_record) <=
                   sizeof(clift_bw_value_block),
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
    FILE *file;
    const clift_status status = clift_folder_scratch(writer->folder, &file, err);
    if (!status)
        *stream = (clift_bw_stream){file, {fileno(file), .is_scratch = true}, &writer->cause};
    return status;
}

/* Levels go up until one record spans the longest contig. */
static clift_status open_zooms(clift_bigwig_writer *writer, clift_error *err)
{
    int64_t longest = 0;
    for (size_t i = 0; i < writer->contig_count; i++)
        longest = CLIFT_MAX(longest, writer->contigs[i].length);
    for (uint32_t bases = CLIFT_BW_FIRST_ZOOM;; bases *= ZOOM_STEP) {
        clift_bw_zoom *zoom = &writer->zooms[writer->header.zoom_count++];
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
    out->appender.descriptor = fileno(out->file);

    writer->header = (clift_bw_header){.magic = CLIFT_BW_MAGIC,
                                       .version = CLIFT_BW_VERSION,
                                       .names_offset = sizeof writer->header,
                                       .summary_offset = offsetof(clift_bw_header, summary),
                                       .largest_block = sizeof(clift_bw_value_block)};
    clift_bw_put(out, &writer->header, sizeof writer->header);
    if ((status = clift_bw_put_name_tree(out, writer->contigs, writer->contig_count, err)))
        return clift_wrap(err, status, "%s", writer->name);
    writer->header.data_offset = clift_bw_size(out);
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
    if (!(status = begin_file(writer, err)) &&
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
    clift_appender_release(&stream->appender);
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
    free(writer);
}

clift_status clift_bigwig_writer_append(clift_bigwig_writer *writer,
                                        const clift_bigwig_batch *batch, clift_error *err)
{
    const clift_bw_span *spans = (const void *)batch->spans.data, *last = &writer->last;
    const size_t count = batch->spans.size / sizeof *spans;
    clift_bw_summary summary = writer->header.summary;

    if (!count)
        return CLIFT_OK;
    if (spans->contig < last->contig || (spans->contig == last->contig && spans->start < last->end))
        return clift_fail(err, CLIFT_EINVAL, "%s: %s:%" PRIu32 " is out of order", writer->name,
                          writer->contigs[spans->contig].name, spans->start);
    writer->last = spans[count - 1];
    clift_bw_put_blocks(&writer->out, &writer->entries, &batch->blocks);
    for (size_t level = 0; level < writer->header.zoom_count; level++)
        clift_bw_zoom_add(&writer->zooms[level], spans, count);
    for (size_t i = 0; i < count; i++)
        summary = clift_bw_merge(summary, spans[i].summary);
    writer->header.summary = summary;
    return outcome(writer, err);
}

static void overwrite(clift_bw_stream *out, uint64_t offset, const void *bytes, size_t size)
{
    clift_appender_seek(&out->appender, offset);
    clift_bw_put(out, bytes, size);
}

clift_status clift_bigwig_writer_finish(clift_bigwig_writer *writer, int threads, clift_error *err)
{
    clift_bw_stream *out = &writer->out;
    clift_bw_header *header = &writer->header;
    const uint64_t block_count = clift_bw_size(&writer->entries) / sizeof(clift_bw_range_entry);

    header->index_offset = clift_bw_size(out);
    clift_bw_put_range_tree(out, &writer->entries, 1);
    for (size_t level = 0; level < header->zoom_count; level++) {
        clift_bw_zoom_header placed = {0};
        clift_status status;
        close_stream(&writer->entries);
        if ((status = open_scratch(writer, &writer->entries, err)) ||
            (status = clift_bw_zoom_put(&writer->zooms[level], threads, out, &writer->entries,
                                        &placed, err)))
            return status;
        header->zooms[level] = placed;
    }
    clift_bw_put(out, &(uint32_t){CLIFT_BW_MAGIC}, sizeof(uint32_t));

    overwrite(out, header->data_offset, &block_count, sizeof block_count);
    overwrite(out, 0, header, sizeof *header);
    clift_bw_rewind(out);
    close_stream(out);
    return outcome(writer, err);
}
