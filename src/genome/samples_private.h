/* What the readers of regions, records and variants fill in, and samples.c serves. */
#ifndef CLIFT_GENOME_SAMPLES_PRIVATE_H
#define CLIFT_GENOME_SAMPLES_PRIVATE_H

#include <htslib/kstring.h>

#include "genome/samples.h"
#include "genome/spool.h"

typedef struct {
    int64_t line;
    int64_t centre;  /* length / 2 into the window, on the forward strand */
    size_t source;   /* a window's contig, or the offset of a record's name */
    size_t row : 63; /* set by clift_samples_add */
    bool is_reversed : 1;
} clift_sample_entry;

struct clift_samples {
    size_t length;
    clift_sample_entry *entries;
    size_t count, row_count;
    int64_t last_line;

    /* Of windows. The two tables are kept in temporary files, as they would triple the memory. */
    clift_genome *genome;
    FILE *regions, *skipped;
    size_t skipped_count;
    clift_error notice;
    clift_region_summary summary;

    /* Of records. */
    kstring_t names; /* each with its terminator */
    clift_base_spool bases;
};

/** The start of a constructor, which clift_samples_conclude must follow even after a failure.
 *  @param genome null for records, none of which is ever skipped. */
CLIFT_NODISCARD clift_status clift_samples_begin(clift_genome *genome, size_t length,
                                                 clift_samples **out, clift_error *err);

CLIFT_NODISCARD clift_status clift_samples_add(clift_samples *samples, clift_sample_entry entry,
                                               clift_error *err);

/** As clift_genome_find; the first name that differs from the genome's sets the notice. */
int clift_samples_find_contig(clift_samples *samples, const char *path, const char *name);

/** Lists a line of the user's file as left out. */
void clift_samples_skip(clift_samples *samples, int64_t line, const char *text, const char *reason);

/** The end of a constructor: hands over the samples, or closes them and adds the path to the error.
 */
CLIFT_NODISCARD clift_status clift_samples_conclude(clift_samples *samples, clift_status status,
                                                    const char *path, clift_samples **out,
                                                    clift_error *err);

#endif
