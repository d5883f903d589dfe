#include "genome/samples_private.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "genome/bases.h"

clift_status clift_samples_begin(clift_genome *genome, size_t length, clift_samples **out,
                                 clift_error *err)
{
    clift_samples *samples = *out = malloc(sizeof *samples);
    if (!samples)
        return clift_out_of_memory(err);
    *samples = (clift_samples){.length = length, .genome = genome};
    return clift_temporary_open(genome ? &samples->skipped : &samples->bases.file, err);
}

static void count_row(clift_samples *samples, int64_t line)
{
    samples->row_count += line != samples->last_line;
    samples->last_line = line;
}

clift_status clift_samples_add(clift_samples *samples, clift_sample_entry entry, clift_error *err)
{
    if (!CLIFT_GROW(samples->entries, samples->count))
        return clift_out_of_memory(err);
    count_row(samples, entry.line);
    entry.row = samples->row_count - 1;
    samples->entries[samples->count++] = entry;
    return CLIFT_OK;
}

int clift_samples_find_contig(clift_samples *samples, const char *path, const char *name)
{
    const int index = clift_genome_find(samples->genome, name);
    const char *found = index < 0 ? name : clift_genome_contigs(samples->genome)[index].name;
    if (!clift_samples_notice(samples) && strcmp(found, name) != 0)
        clift_error_set(&samples->notice,
                        "%s uses contig names such as %s, but the genome has %s; matching them",
                        path, name, found);
    return index;
}

void clift_samples_skip(clift_samples *samples, int64_t line, const char *text, const char *reason)
{
    text += strspn(text, " \t");
    fprintf(samples->skipped, "%" PRId64 "\t", line);
    clift_write_plain_cell(text, samples->skipped);
    fputc('\t', samples->skipped);
    clift_write_plain_cell(reason, samples->skipped);
    fputc('\n', samples->skipped);
    samples->skipped_count++;
    count_row(samples, line);
}

clift_status clift_samples_conclude(clift_samples *samples, clift_status status, const char *path,
                                    clift_samples **out, clift_error *err)
{
    if (!status && samples->skipped)
        status = clift_temporary_flush(samples->skipped, err);
    *out = status ? NULL : samples;
    if (!status)
        return CLIFT_OK;
    clift_samples_close(samples);
    return clift_wrap(err, status, "%s", path);
}

void clift_samples_close(clift_samples *samples)
{
    if (!samples)
        return;
    if (samples->regions)
        fclose(samples->regions);
    if (samples->skipped)
        fclose(samples->skipped);
    clift_base_spool_close(&samples->bases);
    ks_free(&samples->names);
    free(samples->entries);
    free(samples);
}

size_t clift_samples_count(const clift_samples *samples)
{
    return samples->count;
}

clift_sample clift_samples_at(const clift_samples *samples, size_t index)
{
    const clift_sample_entry *entry = &samples->entries[index];
    const int64_t length = (int64_t)samples->length, start = entry->centre - length / 2;
    return (clift_sample){.name = samples->genome
                                      ? clift_genome_contigs(samples->genome)[entry->source].name
                                      : samples->names.s + entry->source,
                          .contig = samples->genome ? (int)entry->source : -1,
                          .start = start,
                          .centre = start + (length - entry->is_reversed) / 2,
                          .line = entry->line,
                          .row = entry->row,
                          .is_reversed = entry->is_reversed};
}

clift_status clift_samples_fetch(const clift_samples *samples, size_t index, uint8_t *bases,
                                 clift_error *err)
{
    if (!samples->genome)
        return clift_base_spool_read(&samples->bases, index * samples->length, samples->length,
                                     bases, err);
    const clift_sample sample = clift_samples_at(samples, index);
    const clift_status status = clift_genome_fetch(samples->genome, sample.contig, sample.start,
                                                   samples->length, bases, err);
    if (!status && sample.is_reversed)
        clift_reverse_complement(bases, samples->length);
    return status;
}

const clift_genome *clift_samples_genome(const clift_samples *samples)
{
    return samples->genome;
}

const clift_region_summary *clift_samples_summary(const clift_samples *samples)
{
    return &samples->summary;
}

size_t clift_samples_row_count(const clift_samples *samples)
{
    return samples->row_count;
}

size_t clift_samples_skipped_count(const clift_samples *samples)
{
    return samples->skipped_count;
}

const char *clift_samples_notice(const clift_samples *samples)
{
    return *samples->notice.message ? samples->notice.message : NULL;
}

static clift_status write_table(const char *header, FILE *body, FILE *file, clift_error *err)
{
    char buffer[8192];
    fputs(header, file);
    for (off_t offset = 0; body && !ferror(file);) {
        const ssize_t size = pread(fileno(body), buffer, sizeof buffer, offset);
        if (size < 0)
            return clift_read_failed("a temporary file", errno, err);
        if (size == 0)
            break;
        offset += fwrite(buffer, 1, size, file);
    }
    if (ferror(file))
        return clift_fail(err, CLIFT_EIO, "cannot write: %s", strerror(errno));
    return CLIFT_OK;
}

clift_status clift_samples_write_regions(const clift_samples *samples, FILE *file, clift_error *err)
{
    return write_table("", samples->regions, file, err);
}

clift_status clift_samples_write_skipped(const clift_samples *samples, FILE *file, clift_error *err)
{
    return write_table("line\trow\treason\n", samples->skipped, file, err);
}
