#include "genome/genome.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/util.h"
#include "genome/bases.h"
#include "genome/fasta.h"
#include "genome/fasta_index.h"
#include "genome/names.h"
#include "genome/spool.h"

/* The bases are read from `file` or, if that is null, from `spool`, where offsets then point. */
struct clift_genome {
    char *path;
    clift_seekable *file;
    clift_base_spool spool;
    clift_fasta_index index;
    clift_name *names;
    bool is_uneven; /* no layout describes some contig's lines */
};

static clift_status begin_contig(const char *name, int64_t line, void *context, clift_error *err)
{
    clift_genome *genome = context;
    if (!*name)
        return clift_fail(err, CLIFT_EFORMAT, "line %" PRId64 ": the header has no name", line);
    return clift_fasta_index_add(&genome->index, (clift_contig){.name = name},
                                 (clift_fasta_layout){.offset = genome->spool.count}, err);
}

static clift_status spool_bases(const uint8_t *bases, size_t count, int64_t offset, void *context,
                                clift_error *err)
{
    (void)offset;
    clift_genome *genome = context;
    genome->index.contigs[genome->index.count - 1].length += count;
    return clift_base_spool_append(&genome->spool, bases, count, err);
}

/* The first break in a contig sets its layout, which every later run of bases must follow. */
static clift_status measure_bases(const uint8_t *bases, size_t count, int64_t offset, void *context,
                                  clift_error *err)
{
    (void)bases;
    clift_genome *genome = context;
    int64_t *length = &genome->index.contigs[genome->index.count - 1].length;
    clift_fasta_layout *layout = &genome->index.layouts[genome->index.count - 1];
    if (*length == 0) {
        layout->offset = offset;
    } else if (!layout->line_bases && offset != layout->offset + *length) {
        layout->line_bases = *length;
        layout->line_bytes = offset - layout->offset;
    }
    const int64_t last = count - 1;
    genome->is_uneven = clift_fasta_layout_offset(layout, *length) != offset ||
                        clift_fasta_layout_offset(layout, *length + last) != offset + last;
    *length += count;
    return genome->is_uneven ? clift_fail(err, CLIFT_EFORMAT, "uneven lines") : CLIFT_OK;
}

static clift_status spool_contigs(clift_genome *genome, const clift_observer *observer,
                                  clift_error *err)
{
    clift_seekable_close(genome->file);
    genome->file = NULL;
    clift_fasta_index_clear(&genome->index);
    const clift_fasta_visitor visitor = {begin_contig, spool_bases, genome, observer};
    clift_status status;
    if ((status = clift_temporary_open(&genome->spool.file, err)) ||
        (status = clift_fasta_read(genome->path, &visitor, err)))
        return status;
    return clift_base_spool_finish(&genome->spool, err);
}

static clift_status locate_contigs(clift_genome *genome, const clift_observer *observer,
                                   clift_error *err)
{
    clift_status status = clift_seekable_open(genome->path, &genome->file, err);
    if (status)
        return status;
    const clift_path index = clift_path_of("%s.fai", genome->path);
    bool has_index = false;
    if (genome->file && (status = clift_path_find(index.text, &has_index, err)))
        return status;
    if (has_index)
        return clift_fasta_index_load(&genome->index, index.text, genome->file, err);
    if (genome->file && !clift_seekable_is_compressed(genome->file)) {
        const clift_fasta_visitor visitor = {begin_contig, measure_bases, genome, observer};
        status = clift_fasta_read(genome->path, &visitor, err);
        if (!genome->is_uneven)
            return status;
    }
    return spool_contigs(genome, observer, err);
}

static clift_status sort_names(clift_genome *genome, clift_error *err)
{
    const clift_fasta_index *index = &genome->index;
    if (!(genome->names = calloc(index->count, sizeof *genome->names)))
        return clift_out_of_memory(err);
    for (int i = 0; i < index->count; i++)
        genome->names[i] = (clift_name){index->contigs[i].name, i};
    const char *repeated = clift_names_sort(genome->names, index->count);
    if (repeated)
        return clift_fail(err, CLIFT_EFORMAT,
                          "two contigs are named %.100s; remove or rename the duplicate", repeated);
    return CLIFT_OK;
}

clift_status clift_genome_open(const char *path, const clift_observer *observer, clift_genome **out,
                               clift_error *err)
{
    *out = NULL;
    clift_genome *genome = calloc(1, sizeof *genome);
    clift_status status = genome && (genome->path = strdup(path))
                              ? locate_contigs(genome, observer, err)
                              : clift_out_of_memory(err);
    if (status || (status = sort_names(genome, err))) {
        clift_genome_close(genome);
        return clift_wrap(err, status, "%s", path);
    }
    *out = genome;
    return CLIFT_OK;
}

void clift_genome_close(clift_genome *genome)
{
    if (!genome)
        return;
    clift_seekable_close(genome->file);
    clift_base_spool_close(&genome->spool);
    clift_fasta_index_clear(&genome->index);
    free(genome->names);
    free(genome->path);
    free(genome);
}

const char *clift_genome_path(const clift_genome *genome)
{
    return genome->path;
}

int clift_genome_contig_count(const clift_genome *genome)
{
    return genome->index.count;
}

const clift_contig *clift_genome_contigs(const clift_genome *genome)
{
    return genome->index.contigs;
}

int clift_genome_find(const clift_genome *genome, const char *name)
{
    return clift_names_find(genome->names, genome->index.count, name);
}

clift_status clift_genome_fetch(clift_genome *genome, int contig, int64_t start, size_t count,
                                uint8_t *bases, clift_error *err)
{
    memset(bases, CLIFT_BASE_UNKNOWN, count);
    const int64_t from = CLIFT_MAX(start, 0);
    const int64_t to = CLIFT_MIN(start + (int64_t)count, genome->index.contigs[contig].length);
    if (from >= to)
        return CLIFT_OK;
    bases += from - start;
    const clift_fasta_layout *layout = &genome->index.layouts[contig];
    const clift_status status =
        genome->file
            ? clift_fasta_layout_read(layout, genome->file, from, to - from, bases, err)
            : clift_base_spool_read(&genome->spool, layout->offset + from, to - from, bases, err);
    if (status)
        return clift_wrap(err, status, "%s: %s:%" PRId64 "-%" PRId64, genome->path,
                          genome->index.contigs[contig].name, from, to);
    return CLIFT_OK;
}
