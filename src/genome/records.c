/* Samples that are the records of a FASTA file. */
#include "genome/samples_private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "genome/bases.h"
#include "genome/fasta.h"

typedef struct {
    clift_samples *samples;
    bool may_pad;
    uint8_t *bases; /* of the last record, as far as the model's length */
    size_t count;   /* all that it has */
} record_reader;

/* The record's base at count / 2 goes to length / 2, as the centre of a region does. */
static void centre_in_unknown(uint8_t *bases, size_t count, size_t length)
{
    const size_t before = length / 2 - count / 2;
    memmove(bases + before, bases, count);
    memset(bases, CLIFT_BASE_UNKNOWN, before);
    memset(bases + before + count, CLIFT_BASE_UNKNOWN, length - before - count);
}

static clift_status end_record(record_reader *reader, clift_error *err)
{
    clift_samples *samples = reader->samples;
    const size_t count = reader->count, length = samples->length;
    const bool is_short = count > 0 && count < length;

    if (samples->count == 0)
        return CLIFT_OK;
    if (count != length && !(is_short && reader->may_pad)) {
        const clift_sample sample = clift_samples_at(samples, samples->count - 1);
        return clift_fail(err, CLIFT_EINVAL,
                          "line %" PRId64 ": record \"%.100s\" has %zu bases, but the model takes "
                          "%zu; %s",
                          sample.line, sample.name, count, length,
                          is_short ? "give `edge` pad to centre it in N"
                          : count  ? "trim it"
                                   : "remove it");
    }
    centre_in_unknown(reader->bases, count, length);
    samples->entries[samples->count - 1].centre = (int64_t)(count / 2);
    reader->count = 0;
    return clift_base_spool_append(&samples->bases, reader->bases, length, err);
}

static clift_status begin_record(const char *name, int64_t line, void *context, clift_error *err)
{
    record_reader *reader = context;
    clift_samples *samples = reader->samples;
    const clift_status status = end_record(reader, err);
    if (status)
        return status;
    const clift_sample_entry entry = {.line = line, .source = samples->names.l};
    if (kputsn(name, strlen(name) + 1, &samples->names) < 0)
        return clift_out_of_memory(err);
    return clift_samples_add(samples, entry, err);
}

static clift_status add_bases(const uint8_t *bases, size_t count, int64_t offset, void *context,
                              clift_error *err)
{
    (void)offset;
    (void)err;
    record_reader *reader = context;
    if (reader->count + count <= reader->samples->length)
        memcpy(reader->bases + reader->count, bases, count);
    reader->count += count;
    return CLIFT_OK;
}

clift_status clift_samples_from_fasta(const char *path, const clift_observer *observer,
                                      size_t length, clift_edge edge, clift_samples **out,
                                      clift_error *err)
{
    record_reader reader = {.may_pad = edge == CLIFT_EDGE_PAD};
    const clift_fasta_visitor visitor = {begin_record, add_bases, &reader, observer};
    clift_status status = clift_samples_begin(NULL, length, &reader.samples, err);

    if (!status && !(reader.bases = malloc(length)))
        status = clift_out_of_memory(err);
    if (!status && !(status = clift_fasta_read(path, &visitor, err)) &&
        !(status = end_record(&reader, err)))
        status = clift_base_spool_finish(&reader.samples->bases, err);
    free(reader.bases);
    return clift_samples_conclude(reader.samples, status, path, out, err);
}
