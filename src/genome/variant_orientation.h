/* Which of a file's two alleles is the genome's. An indel such as C and CA at CAT fits both ways,
 * as an insertion or as a deletion, so the file's substitutions must tell. */
#ifndef CLIFT_GENOME_VARIANT_ORIENTATION_H
#define CLIFT_GENOME_VARIANT_ORIENTATION_H

#include "genome/variant.h"
#include "genome/variant_file.h"

/** Starts as {0}. */
typedef struct {
    size_t votes[CLIFT_ALLELES]; /* the substitutions that have each allele in the genome */
    clift_which_allele genome_allele;
    bool is_doubtful; /* it rests on few substitutions, or some disagree */
} clift_orientation;

/** Longer ones are not counted. */
enum { CLIFT_LONGEST_SUBSTITUTION = 16 };

/** Counts the record if it is a substitution with one allele in the genome.
 *  @param bases the genome's, where the record begins. */
void clift_orientation_count(clift_orientation *orientation, const clift_variant_record *record,
                             const uint8_t *bases);

/** Settles it, once the whole file is counted. */
void clift_orientation_decide(clift_orientation *orientation, const clift_variant_layout *layout);

#endif
