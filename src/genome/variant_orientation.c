#include "genome/variant_orientation.h"

#include <string.h>

enum { FEW_VOTES = 5 };

void clift_orientation_count(clift_orientation *orientation, const clift_variant_record *record,
                             const uint8_t *bases)
{
    const char *const *alleles = record->alleles;
    const size_t length = strlen(alleles[0]);

    if (length > CLIFT_LONGEST_SUBSTITUTION || length != strlen(alleles[1]) ||
        !clift_is_bases(alleles[0]) || !clift_is_bases(alleles[1]))
        return;
    const bool second_fits = clift_spells_allele(bases, alleles[1]);
    if (clift_spells_allele(bases, alleles[0]) != second_fits)
        orientation->votes[second_fits]++;
}

/* Lifting variants to another assembly swaps a few, whereas ordering alleles by their frequency or
 * their effect swaps many. A file that lists the reference first gets more benefit of the doubt. */
static clift_which_allele weigh_votes(size_t first, size_t second, bool lists_reference_first)
{
    const size_t all = first + second;

    if (lists_reference_first && second <= first && second <= 1 + all / 10)
        return CLIFT_FIRST_ALLELE;
    if (all < (lists_reference_first ? FEW_VOTES : 1))
        return CLIFT_UNKNOWN_ALLELE;
    if (second <= all / 20)
        return CLIFT_FIRST_ALLELE;
    return first <= all / 20 ? CLIFT_SECOND_ALLELE : CLIFT_UNKNOWN_ALLELE;
}

void clift_orientation_decide(clift_orientation *orientation, const clift_variant_layout *layout)
{
    const size_t first = orientation->votes[0], second = orientation->votes[1];
    const int chosen = layout->at[CLIFT_COLUMN_GENOME_ALLELE];

    if (chosen == CLIFT_NO_COLUMN)
        orientation->genome_allele = weigh_votes(first, second, layout->lists_reference_first);
    else
        orientation->genome_allele =
            chosen == layout->at[CLIFT_COLUMN_ALLELE1] ? CLIFT_FIRST_ALLELE : CLIFT_SECOND_ALLELE;

    const bool is_second = orientation->genome_allele == CLIFT_SECOND_ALLELE;
    const size_t agree = orientation->votes[is_second], disagree = orientation->votes[!is_second];
    if (chosen != CLIFT_NO_COLUMN || (layout->lists_reference_first && !is_second))
        orientation->is_doubtful = disagree > agree;
    else
        orientation->is_doubtful = disagree > 0 || agree < FEW_VOTES;
}
