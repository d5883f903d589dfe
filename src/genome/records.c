/* Rows that are the records of a FASTA file. */
#include "genome/samples_private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "genome/fasta.h"

static clift_status check_last_record(const clift_samples *rows, clift_error *err)
{
    if (rows->count == 0)
        return CLIFT_OK;
    const size_t length = rows->bases.count - (rows->count - 1) * rows->length;
    if (length == rows->length)
        return CLIFT_OK;
    const clift_sample row = clift_samples_at(rows, rows->count - 1);
    return clift_fail(err, CLIFT_EINVAL,
                      "line %" PRId64 ": record \"%.100s\" has %zu bases, but the model takes %zu; "
                      "trim it, or pad it with N",
                      row.line, row.name, length, rows->length);
}

static clift_status begin_record(const char *name, int64_t line, void *context, clift_error *err)
{
    clift_samples *rows = context;
    const clift_status status = check_last_record(rows, err);
    if (status)
        return status;
    const clift_sample_entry entry = {
        .line = line, .centre = rows->length / 2, .source = rows->names.l};
    if (kputsn(name, strlen(name) + 1, &rows->names) < 0)
        return clift_out_of_memory(err);
    return clift_samples_add(rows, entry, err);
}

static clift_status add_bases(const uint8_t *bases, size_t count, int64_t offset, void *context,
                              clift_error *err)
{
    (void)offset;
    clift_samples *rows = context;
    return clift_spool_append(&rows->bases, bases, count, err);
}

static clift_status read_records(clift_samples *rows, const char *path, size_t length,
                                 clift_error *err)
{
    rows->length = length;
    const clift_fasta_visitor visitor = {begin_record, add_bases, rows};
    clift_status status;
    if ((status = clift_spool_open(&rows->bases, err)) ||
        (status = clift_fasta_read(path, &visitor, err)) || (status = check_last_record(rows, err)))
        return status;
    return clift_spool_finish(&rows->bases, err);
}

clift_status clift_samples_from_fasta(const char *path, size_t length, clift_samples **out,
                                      clift_error *err)
{
    clift_samples *rows = calloc(1, sizeof *rows);
    const clift_status status =
        rows ? read_records(rows, path, length, err) : clift_out_of_memory(err);
    return clift_samples_conclude(rows, status, path, out, err);
}
