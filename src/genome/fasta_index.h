/* Where each contig's bases lie in a FASTA file: what a .fai records. */
#ifndef CLIFT_GENOME_FASTA_INDEX_H
#define CLIFT_GENOME_FASTA_INDEX_H

#include "genome/genome.h"
#include "genome/seekable.h"

typedef struct {
    int64_t offset;                 /* of the first base */
    int64_t line_bases, line_bytes; /* both 0 may stand for a single line */
} clift_fasta_layout;

/** Starts zeroed. It owns the two parallel arrays and the names. */
typedef struct {
    clift_contig *contigs;
    clift_fasta_layout *layouts;
    int count;
} clift_fasta_index;

CLIFT_NODISCARD clift_status clift_fasta_index_add(clift_fasta_index *index, clift_contig contig,
                                                   clift_fasta_layout layout, clift_error *err);
/** Reads a .fai, and checks against `fasta` each contig's header, first line and last base. */
CLIFT_NODISCARD clift_status clift_fasta_index_load(clift_fasta_index *index, const char *path,
                                                    clift_seekable *fasta, clift_error *err);
void clift_fasta_index_clear(clift_fasta_index *index);

/** The file offset of a base. */
int64_t clift_fasta_layout_offset(const clift_fasta_layout *layout, int64_t position);
/** Reads count > 0 bases, all of them within the contig. */
CLIFT_NODISCARD clift_status clift_fasta_layout_read(const clift_fasta_layout *layout,
                                                     clift_seekable *fasta, int64_t start,
                                                     size_t count, uint8_t *bases,
                                                     clift_error *err);

#endif
