/* Naming the motifs that attribution scores show. Bases are codes as in genome/bases.h. Scores are
 * hypothetical ones, of shape (length, 4), from DeepSHAP or mutagenesis. Both functions are
 * deterministic and thread-safe, and allocate nothing. */
#ifndef CLIFT_MOTIF_NAMING_H
#define CLIFT_MOTIF_NAMING_H

#include "motif/motifs.h"

/** A few neighbouring bases whose scores stand out from the rest of their sequence. */
typedef struct {
    size_t start, end;        /* from 0, and without `end`; the motif's match if there is one */
    float score;              /* the sum of its bases' scores, which may be negative */
    const clift_motif *motif; /* null if none fits */
    char strand;              /* + or -, or . without a motif */
    float similarity;         /* a cosine, up to 1; 0 without a motif */
} clift_stretch;

/** Finds the `most` strongest stretches, and names each. They do not overlap, and come in order of
 *  position. @return how many there are. */
size_t clift_name_stretches(const clift_motif_set *set, const uint8_t *bases, const float *scores,
                            size_t length, clift_stretch *stretches, size_t most);

/** One allele's window, in which the allele starts at length / 2. */
typedef struct {
    const uint8_t *bases;
    const float *scores;
    size_t allele_length; /* 0 if it has no bases */
} clift_scored_allele;

typedef struct {
    clift_stretch site; /* in the window of the allele that has it. `site.motif` is null for none */
    bool makes;         /* whether that is the second allele; otherwise the variant breaks it */
} clift_motif_change;

/** Names the motif that the change from the first allele to the second makes or breaks, if that
 *  change has an effect. Both alleles must be scored by DeepSHAP, against the same references.
 *  @param is_profile such scores are weighted by each allele's own profile, so their sums do not
 *  give the effect. */
clift_motif_change clift_name_variant(const clift_motif_set *set,
                                      const clift_scored_allele alleles[2], size_t length,
                                      bool is_profile);

#endif
