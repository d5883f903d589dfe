/* One variant on a genome, and the windows of its two alleles. */
#ifndef CLIFT_GENOME_VARIANT_H
#define CLIFT_GENOME_VARIANT_H

#include "genome/genome.h"

enum { CLIFT_ALLELES = 2 };

/** The first two are also indices of alleles. */
typedef enum { CLIFT_FIRST_ALLELE, CLIFT_SECOND_ALLELE, CLIFT_UNKNOWN_ALLELE } clift_which_allele;

/** Which allele the genome has. */
typedef enum {
    CLIFT_ALLELE_MATCH,
    CLIFT_ALLELE_SWAPPED,
    CLIFT_ALLELE_NEITHER,
    CLIFT_ALLELE_AMBIGUOUS, /* an indel that fits both ways, and is scored as a match */
    CLIFT_ALLELE_CHECKS
} clift_allele_check;

typedef struct {
    int contig;
    int64_t position;                   /* from 0 */
    const char *alleles[CLIFT_ALLELES]; /* bases in upper case; "" for none */
    size_t lengths[CLIFT_ALLELES];      /* at most the right half of a window */
    const char *id, *end;               /* as the file has them */
    const char *kept;                   /* the cells to copy to the results, each after a tab */
    clift_allele_check check;
    clift_which_allele effect_allele;
} clift_variant;

static inline bool clift_is_indel(const clift_variant *variant)
{
    return variant->lengths[0] != variant->lengths[1];
}

/** As tables have it. */
static inline const char *clift_allele_text(const clift_variant *variant, int allele)
{
    return variant->lengths[allele] ? variant->alleles[allele] : "-";
}

/** Whether the bases begin with the allele. */
bool clift_spells_allele(const uint8_t *bases, const char *allele);

/** The flank is the stretch of genome that both windows of `length` bases are cut from. It begins
 *  length / 2 before the variant, and is shorter than two windows. */
size_t clift_flank_length(const clift_variant *variant, size_t length);

/** Writes one allele's window: the flank, with the allele in place of the genome's. */
void clift_cut_window(const clift_variant *variant, int allele, const uint8_t *flank, size_t length,
                      uint8_t *window);

#endif
