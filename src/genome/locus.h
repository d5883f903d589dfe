/* A locus as genome browsers write it: CHR:START-END or CHR:POSITION, counted from 1 and with the
 * end included. */
#ifndef CLIFT_GENOME_LOCUS_H
#define CLIFT_GENOME_LOCUS_H

#include "genome/genome.h"
#include "genome/regions.h"

typedef struct {
    size_t contig_length; /* the contig's name is that many bytes at the start of the text */
    int64_t start, end;   /* as in BED */
} clift_locus;

/** Whether the text has that form. The numbers may still be 0, or in the wrong order. */
bool clift_locus_parse(const char *text, clift_locus *locus);

/** Whether an argument that names regions is a locus. A path that exists is not. */
bool clift_is_locus(const char *argument);

/** The region of a locus, which must lie within a contig. Its text is `text` itself. */
CLIFT_NODISCARD clift_status clift_locus_find(const char *text, const clift_genome *genome,
                                              clift_region *region, clift_error *err);

/** Adds to the error for a missing file of regions, if the argument may be a mistyped locus. */
void clift_suggest_locus(const char *argument, const clift_genome *genome, clift_error *err);

#endif
