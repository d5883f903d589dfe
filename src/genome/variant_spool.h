/* Records kept in a temporary file, since a pipe cannot be read twice, and read back with the
 * genome's bases under them. */
#ifndef CLIFT_GENOME_VARIANT_SPOOL_H
#define CLIFT_GENOME_VARIANT_SPOOL_H

#include <stdio.h>

#include "genome/genome.h"
#include "genome/variant_file.h"

/** Starts as {0}, with a file from clift_temporary_open. */
typedef struct {
    FILE *file;
    size_t count;
    uint64_t *ends; /* of each block of records */
} clift_variant_spool;

/** Keeps only the start of the line's text, as a VCF's may go on for thousands of samples.
 *  @param contig -1 if the genome lacks it. */
CLIFT_NODISCARD clift_status clift_variant_spool_write(clift_variant_spool *spool,
                                                       const clift_variant_record *record,
                                                       int contig, clift_error *err);
void clift_variant_spool_close(clift_variant_spool *spool);

typedef struct {
    clift_genome *genome;
    int only_contig; /* -1 for all records */
    size_t longest;  /* no more bases than this are fetched for an allele */
    int threads;     /* that fetch them */
    const clift_observer *observer;
    const char *activity;
    const char *unit; /* for errors: "line" or "record" */
    /** Called for one record at a time, in order. `bases` are those under the longer allele, and
     *  one on either side may be read too. They are null without a contig or a position. */
    clift_status (*visit)(const clift_variant_record *record, int contig, const uint8_t *bases,
                          void *context, clift_error *err);
    void *context;
} clift_variant_pass;

/** It fails if any write did. Errors get the record's number. */
CLIFT_NODISCARD clift_status clift_variant_spool_read(const clift_variant_spool *spool,
                                                      const clift_variant_pass *pass,
                                                      clift_error *err);

#endif
