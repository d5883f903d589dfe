/* A reference genome. Coordinates count from 0. Any thread may call any function but close. */
#ifndef CLIFT_GENOME_GENOME_H
#define CLIFT_GENOME_GENOME_H

#include <stddef.h>
#include <stdint.h>

#include "clift/observer.h"

typedef struct clift_genome clift_genome;

typedef struct {
    const char *name;
    int64_t length;
} clift_contig;

/** Opens a FASTA file, plain, bgzip or gzip, and writes nothing beside it. An index is used if
 *  there is one, and is an error if it is stale. Without one the file is read through once; unless
 *  it is plain and evenly wrapped, its bases then go to a temporary file, two to a byte. */
CLIFT_NODISCARD clift_status clift_genome_open(const char *path, const clift_observer *observer,
                                               clift_genome **out, clift_error *err);
void clift_genome_close(clift_genome *genome);

const char *clift_genome_path(const clift_genome *genome);
int clift_genome_contig_count(const clift_genome *genome);
/** In file order. The genome owns them. */
const clift_contig *clift_genome_contigs(const clift_genome *genome);

/** The index of the contig, or -1. "1" finds "chr1", and the reverse, when the name is absent. */
int clift_genome_find(const clift_genome *genome, const char *name);

/** Writes the codes of [start, start + count). Positions off either end read as unknown. */
CLIFT_NODISCARD clift_status clift_genome_fetch(clift_genome *genome, int contig, int64_t start,
                                                size_t count, uint8_t *bases, clift_error *err);

#endif
