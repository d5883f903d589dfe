/* The variants of a file that can be scored on a genome, in the file's order. Their text is kept in
 * a temporary file. Any thread may fetch. */
#ifndef CLIFT_GENOME_VARIANT_SET_H
#define CLIFT_GENOME_VARIANT_SET_H

#include <htslib/kstring.h>

#include "base/crc32c.h"
#include "clift/variants.h"
#include "genome/samples.h"
#include "genome/variant_census.h"
#include "genome/variant_orientation.h"

typedef struct {
    const clift_variants_options *options;
    const clift_observer *observer;
    const char *columns, *keep; /* as in clift_run_options */
    clift_genome *genome;
    const bool *listed; /* by contig; null for all */
    clift_edge edge;
    int threads;
    size_t length;        /* of a window */
    size_t longest_indel; /* the most bases that either of its alleles may have */
} clift_variant_source;

typedef struct {
    int64_t text_end;             /* in `texts` */
    uint64_t gap_start, gap_size; /* in the checksum */
} clift_variant_place;

/** Starts as {0}. */
typedef struct {
    clift_variant_file file;
    clift_orientation orientation; /* of the whole file, even if one chromosome is scored */
    clift_variant_census census;
    clift_checksum checksum; /* of the variants, with a gap for each one's flank */
    uint32_t effect_crc;     /* of their effect alleles */
    uint32_t kept_crc;       /* of their kept cells */
    uint32_t
        id_crc; /* of the identifiers, if the layout `has_newer_id`; the checksum then lacks them */
    FILE *texts;
    clift_variant_place *places;
} clift_variant_set;

/** Reads and checks everything. Release the set even on failure.
 *  @param out a sample centred on each variant, and the list of those skipped. */
CLIFT_NODISCARD clift_status clift_variant_set_read(clift_variant_source source,
                                                    clift_variant_set *set, clift_samples **out,
                                                    clift_error *err);
void clift_variant_set_release(clift_variant_set *set);

/** The variant's strings point into `text`. */
CLIFT_NODISCARD clift_status clift_variant_set_fetch(const clift_variant_set *set,
                                                     const clift_samples *samples, size_t index,
                                                     kstring_t *text, clift_variant *variant,
                                                     clift_error *err);

/** XORs into `crc_share` the share of a variant's flank. `whole` begins with the set's checksum. */
CLIFT_NODISCARD clift_status clift_variant_set_checksum(const clift_variant_set *set,
                                                        const clift_samples *samples, size_t index,
                                                        clift_checksum whole, uint32_t *crc_share,
                                                        clift_error *err);

#endif
