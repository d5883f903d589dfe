/* Samples that are the records of a FASTA file. */
#include "genome/samples_private.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "genome/fasta.h"

static clift_status check_last_record(const clift_samples *samples, clift_error *err)
{
    if (samples->count == 0)
        return CLIFT_OK;
    const size_t length = samples->bases.count - (samples->count - 1) * samples->length;
    if (length == samples->length)
        return CLIFT_OK;
    const clift_sample sample = clift_samples_at(samples, samples->count - 1);
    return clift_fail(err, CLIFT_EINVAL,
                      "line %" PRId64 ": record \"%.100s\" has %zu bases, but the model takes %zu; "
                      "trim it, or pad it with N",
                      sample.line, sample.name, length, samples->length);
}

static clift_status begin_record(const char *name, int64_t line, void *context, clift_error *err)
{
    clift_samples *samples = context;
    const clift_status status = check_last_record(samples, err);
    if (status)
        return status;
    const clift_sample_entry entry = {
        .line = line, .centre = samples->length / 2, .source = samples->names.l};
    if (kputsn(name, strlen(name) + 1, &samples->names) < 0)
        return clift_out_of_memory(err);
    return clift_samples_add(samples, entry, err);
}

static clift_status add_bases(const uint8_t *bases, size_t count, int64_t offset, void *context,
                              clift_error *err)
{
    (void)offset;
    clift_samples *samples = context;
    return clift_base_spool_append(&samples->bases, bases, count, err);
}

clift_status clift_samples_from_fasta(const char *path, const clift_observer *observer,
                                      size_t length, clift_samples **out, clift_error *err)
{
    clift_samples *samples;
    clift_status status = clift_samples_begin(NULL, length, &samples, err);
    const clift_fasta_visitor visitor = {begin_record, add_bases, samples, observer};
    if (!status && !(status = clift_fasta_read(path, &visitor, err)) &&
        !(status = check_last_record(samples, err)))
        status = clift_base_spool_finish(&samples->bases, err);
    return clift_samples_conclude(samples, status, path, out, err);
}
