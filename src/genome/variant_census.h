/* Counts of a file's kept and skipped variants or peaks, and whether they suggest a mistake. */
#ifndef CLIFT_GENOME_VARIANT_CENSUS_H
#define CLIFT_GENOME_VARIANT_CENSUS_H

#include "clift/job.h"
#include "genome/variant.h"

typedef enum {
    CLIFT_VARIANT_NOT_BASES,
    CLIFT_VARIANT_NO_ALTERNATIVE, /* as in a gVCF, and so no sign of a mistake */
    CLIFT_VARIANT_NO_POSITION,
    CLIFT_VARIANT_UNKNOWN_CONTIG,
    CLIFT_VARIANT_UNLISTED_CONTIG,
    CLIFT_VARIANT_OFF_CONTIG,
    CLIFT_VARIANT_TOO_LONG,
    CLIFT_VARIANT_MISMATCHED_INDEL,
    CLIFT_VARIANT_OVERHANGING,
    CLIFT_VARIANT_KEPT
} clift_variant_outcome;

/** Why a row is skipped. */
const char *clift_outcome_reason(clift_variant_outcome outcome);

/** Systematic mistakes that make alleles mismatch although the assembly is right. */
typedef enum {
    CLIFT_MISTAKE_ONE_TOO_LARGE, /* of positions */
    CLIFT_MISTAKE_ONE_TOO_SMALL,
    CLIFT_MISTAKE_STRAND,
    CLIFT_MISTAKES
} clift_mistake;

/** Starts as {0}. */
typedef struct {
    size_t outcomes[CLIFT_VARIANT_KEPT + 1];
    size_t checks[CLIFT_ALLELE_CHECKS]; /* of all that could be checked, kept or not */
    size_t two_way_indels;              /* those that fit the genome both ways */
    size_t mismatched_snvs;             /* SNVs with neither allele in the genome */
    size_t explained[CLIFT_MISTAKES];   /* how many of those each mistake would explain */
    char first_unknown[64];
} clift_variant_census;

/** Compares the alleles with a window of the genome, and counts the outcome.
 *  @param bases where the variant begins; the bases just before and after the alleles are read.
 *  @param genome_allele that of the whole file, for an indel that fits both ways. */
clift_allele_check clift_census_check(clift_variant_census *census, const clift_variant *variant,
                                      const uint8_t *bases, clift_which_allele genome_allele);

/** Counts a row on the contig `name`. Fails if `edge` forbids its outcome. */
CLIFT_NODISCARD clift_status clift_census_count(clift_variant_census *census,
                                                clift_variant_outcome outcome, const char *name,
                                                clift_edge edge, clift_error *err);

/** Fails if most rows would be skipped, or too many disagree with the genome. */
CLIFT_NODISCARD clift_status clift_census_judge(const clift_variant_census *census,
                                                const clift_genome *genome, bool allow_mismatch,
                                                clift_error *err);

#endif
