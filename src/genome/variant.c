#include "genome/variant.h"

#include <string.h>

#include "base/util.h"
#include "genome/bases.h"

bool clift_spells_allele(const uint8_t *bases, const char *allele)
{
    for (uint8_t base; *allele; allele++)
        if (!clift_encode_bases(allele, 1, &base) || base != *bases++)
            return false;
    return true;
}

static size_t replaced_length(const clift_variant *variant)
{
    return variant->lengths[variant->check == CLIFT_ALLELE_SWAPPED];
}

size_t clift_flank_length(const clift_variant *variant, size_t length)
{
    return length + replaced_length(variant) - CLIFT_MIN(variant->lengths[0], variant->lengths[1]);
}

void clift_cut_window(const clift_variant *variant, int allele, const uint8_t *flank, size_t length,
                      uint8_t *window)
{
    const size_t start = length / 2, end = start + variant->lengths[allele];
    memcpy(window, flank, start);
    clift_encode_bases(variant->alleles[allele], end - start, window + start);
    memcpy(window + end, flank + start + replaced_length(variant), length - end);
}
