#include "genome/samples_private.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "genome/grow.h"

clift_status clift_samples_add(clift_samples *rows, clift_sample_entry entry, clift_error *err)
{
    clift_sample_entry *entries = clift_grow(rows->entries, rows->count, sizeof entry);
    if (!entries)
        return clift_out_of_memory(err);
    rows->entries = entries;
    entries[rows->count++] = entry;
    return CLIFT_OK;
}

int clift_samples_find_contig(clift_samples *rows, const char *path, const char *name)
{
    const int index = clift_genome_find(rows->genome, name);
    const char *found = index < 0 ? name : clift_genome_contigs(rows->genome)[index].name;
    if (!clift_samples_notice(rows) && strcmp(found, name) != 0)
        clift_error_set(&rows->notice,
                        "%s names contigs otherwise than the genome: reading %s as %s, and so on",
                        path, name, found);
    return index;
}

/* Tabs and line ends would add cells, and a double quote would join them for some readers. */
void clift_samples_write_cell(const char *text, FILE *file)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        putc_unlocked(*c < ' ' || *c == 0x7f ? ' ' : *c == '"' ? '\'' : *c, file);
}

void clift_samples_skip(clift_samples *rows, int64_t line, const char *text, const char *reason)
{
    text += strspn(text, " \t");
    const bool looks_like_formula = strspn(text, "=+-@") > 0;
    fprintf(rows->skipped, "%" PRId64 "\t%s", line, looks_like_formula ? "'" : "");
    clift_samples_write_cell(text, rows->skipped);
    fputc('\t', rows->skipped);
    clift_samples_write_cell(reason, rows->skipped);
    fputc('\n', rows->skipped);
    rows->skipped_count++;
}

clift_status clift_samples_conclude(clift_samples *rows, clift_status status, const char *path,
                                    clift_samples **out, clift_error *err)
{
    *out = status ? NULL : rows;
    if (!status)
        return CLIFT_OK;
    clift_samples_close(rows);
    return clift_wrap(err, status, "%s", path);
}

void clift_samples_close(clift_samples *rows)
{
    if (!rows)
        return;
    if (rows->regions)
        fclose(rows->regions);
    if (rows->skipped)
        fclose(rows->skipped);
    clift_spool_close(&rows->bases);
    ks_free(&rows->names);
    free(rows->entries);
    free(rows);
}

size_t clift_samples_count(const clift_samples *rows)
{
    return rows->count;
}

clift_sample clift_samples_at(const clift_samples *rows, size_t index)
{
    const clift_sample_entry *entry = &rows->entries[index];
    return (clift_sample){.name = rows->genome
                                      ? clift_genome_contigs(rows->genome)[entry->source].name
                                      : rows->names.s + entry->source,
                          .contig = rows->genome ? (int)entry->source : -1,
                          .start = entry->centre - (int64_t)(rows->length / 2),
                          .centre = entry->centre,
                          .line = entry->line};
}

clift_status clift_samples_fetch(const clift_samples *rows, size_t index, uint8_t *bases,
                                 clift_error *err)
{
    if (!rows->genome)
        return clift_spool_read(&rows->bases, index * rows->length, rows->length, bases, err);
    const clift_sample row = clift_samples_at(rows, index);
    return clift_genome_fetch(rows->genome, row.contig, row.start, rows->length, bases, err);
}

const clift_genome *clift_samples_genome(const clift_samples *rows)
{
    return rows->genome;
}

size_t clift_samples_skipped_count(const clift_samples *rows)
{
    return rows->skipped_count;
}

const char *clift_samples_notice(const clift_samples *rows)
{
    return *rows->notice.message ? rows->notice.message : NULL;
}

static clift_status write_table(const char *header, FILE *body, FILE *file, clift_error *err)
{
    char buffer[8192];
    fputs(header, file);
    for (off_t offset = 0; body && !ferror(file);) {
        const ssize_t size = pread(fileno(body), buffer, sizeof buffer, offset);
        if (size < 0)
            return clift_fail(err, CLIFT_EIO, "cannot read a temporary file: %s", strerror(errno));
        if (size == 0)
            break;
        offset += fwrite(buffer, 1, size, file);
    }
    if (ferror(file))
        return clift_fail(err, CLIFT_EIO, "cannot write: %s", strerror(errno));
    return CLIFT_OK;
}

clift_status clift_samples_write_regions(const clift_samples *rows, FILE *file, clift_error *err)
{
    return write_table("", rows->regions, file, err);
}

clift_status clift_samples_write_skipped(const clift_samples *rows, FILE *file, clift_error *err)
{
    return write_table("line\trow\treason\n", rows->skipped, file, err);
}
