#include "genome/variant_census.h"

#include <stdio.h>

#include "base/error.h"
#include "genome/bases.h"

#define NOT_BASES "an allele is symbolic or missing, or not made of A, C, G and T"

static const struct {
    const char *reason, *remedy;
} OUTCOMES[CLIFT_VARIANT_KEPT] = {
    [CLIFT_VARIANT_NOT_BASES] = {NOT_BASES, "check the columns, or remove those rows"},
    [CLIFT_VARIANT_NO_ALTERNATIVE] = {NOT_BASES, "give variants that have a second allele"},
    [CLIFT_VARIANT_NO_POSITION] = {"the position is missing",
                                   "check the columns, or remove those rows"},
    [CLIFT_VARIANT_UNKNOWN_CONTIG] = {"the contig is not in the genome", NULL},
    [CLIFT_VARIANT_UNLISTED_CONTIG] = {"the contig is not in the file of sizes",
                                       "list it there, or remove those rows"},
    [CLIFT_VARIANT_OFF_CONTIG] = {"the position is outside the contig", NULL},
    [CLIFT_VARIANT_TOO_LONG] = {"an allele reaches past the model's window", "remove those rows"},
    [CLIFT_VARIANT_MISMATCHED_INDEL] = {"the genome has neither allele of the indel", NULL},
    [CLIFT_VARIANT_OVERHANGING] = {"the window overhangs the contig",
                                   "set `edge` to pad to fill the overhang with N"},
};

const char *clift_outcome_reason(clift_variant_outcome outcome)
{
    return OUTCOMES[outcome].reason;
}

static clift_allele_check check_alleles(const clift_variant *variant,
                                        const bool fits[CLIFT_ALLELES],
                                        clift_which_allele genome_allele)
{
    static const clift_allele_check CHECKS[] = {CLIFT_ALLELE_MATCH, CLIFT_ALLELE_SWAPPED,
                                                CLIFT_ALLELE_AMBIGUOUS};
    const int usual = genome_allele == CLIFT_SECOND_ALLELE, other = !usual;

    if (fits[0] && fits[1])
        return clift_is_indel(variant) ? CHECKS[genome_allele] : CLIFT_ALLELE_MATCH;
    if (fits[usual])
        return CHECKS[usual];
    /* An empty allele fits anywhere, and so shows nothing. */
    return fits[other] && variant->lengths[other] ? CHECKS[other] : CLIFT_ALLELE_NEITHER;
}

clift_allele_check clift_census_check(clift_variant_census *census, const clift_variant *variant,
                                      const uint8_t *bases, clift_which_allele genome_allele)
{
    const char *const *alleles = variant->alleles;
    const bool fits[] = {clift_spells_allele(bases, alleles[0]),
                         clift_spells_allele(bases, alleles[1])};
    const clift_allele_check check = check_alleles(variant, fits, genome_allele);

    census->two_way_indels += fits[0] && fits[1] && clift_is_indel(variant);
    census->checks[check]++;
    if (check != CLIFT_ALLELE_NEITHER || variant->lengths[0] != 1 || variant->lengths[1] != 1)
        return check;

    const uint8_t meant[CLIFT_MISTAKES] = {[CLIFT_MISTAKE_ONE_TOO_LARGE] = bases[-1],
                                           [CLIFT_MISTAKE_ONE_TOO_SMALL] = bases[1],
                                           [CLIFT_MISTAKE_STRAND] = 3 - *bases};
    census->mismatched_snvs++;
    uint8_t given = CLIFT_BASE_CODES;
    clift_encode_bases(alleles[0], 1, &given);
    for (int mistake = 0; mistake < CLIFT_MISTAKES; mistake++)
        census->explained[mistake] += meant[mistake] == given;
    return check;
}

clift_status clift_census_count(clift_variant_census *census, clift_variant_outcome outcome,
                                const char *name, clift_edge edge, clift_error *err)
{
    if (edge == CLIFT_EDGE_ERROR &&
        (outcome == CLIFT_VARIANT_OVERHANGING || outcome == CLIFT_VARIANT_OFF_CONTIG))
        return clift_fail(err, CLIFT_EINVAL, "%s, %.60s; set `edge` to %s",
                          OUTCOMES[outcome].reason, name,
                          outcome == CLIFT_VARIANT_OVERHANGING ? "skip or pad" : "skip");
    if (census->outcomes[outcome]++ == 0 && outcome == CLIFT_VARIANT_UNKNOWN_CONTIG)
        snprintf(census->first_unknown, sizeof census->first_unknown, "%s", name);
    return CLIFT_OK;
}

static clift_status fail_mostly_skipped(const clift_variant_census *census, size_t skipped,
                                        const clift_genome *genome, clift_error *err)
{
    clift_variant_outcome commonest = 0;
    for (clift_variant_outcome outcome = 0; outcome < CLIFT_VARIANT_KEPT; outcome++)
        if (census->outcomes[outcome] > census->outcomes[commonest] &&
            (outcome != CLIFT_VARIANT_NO_ALTERNATIVE || census->outcomes[outcome] == skipped))
            commonest = outcome;

    if (OUTCOMES[commonest].remedy)
        clift_error_set(err, "%s; %s", OUTCOMES[commonest].reason, OUTCOMES[commonest].remedy);
    else if (commonest == CLIFT_VARIANT_UNKNOWN_CONTIG)
        clift_error_set(err,
                        "%s, such as %s; the file is probably for another assembly than %s, "
                        "whose first contig is %s",
                        OUTCOMES[commonest].reason, census->first_unknown,
                        clift_genome_path(genome), clift_genome_contigs(genome)->name);
    else
        clift_error_set(err, "%s; the file is probably for another assembly than %s",
                        OUTCOMES[commonest].reason, clift_genome_path(genome));
    const clift_error cause = *err;
    return clift_fail(err, CLIFT_EINVAL, "%zu of %zu rows would be skipped: in %zu %s", skipped,
                      skipped + census->outcomes[CLIFT_VARIANT_KEPT], census->outcomes[commonest],
                      cause.message);
}

/* By chance, a mistake explains a quarter of the mismatches, or up to half for the strand. */
static const char *likely_mistake(const clift_variant_census *census)
{
    static const char *const MISTAKES[CLIFT_MISTAKES] = {
        [CLIFT_MISTAKE_ONE_TOO_LARGE] =
            "the positions look one too large, as if read as counting from 0",
        [CLIFT_MISTAKE_ONE_TOO_SMALL] =
            "the positions look one too small, as if they counted from 0",
        [CLIFT_MISTAKE_STRAND] = "the alleles look like those of the minus strand",
    };
    for (int mistake = 0; census->mismatched_snvs >= 5 && mistake < CLIFT_MISTAKES; mistake++)
        if (4 * census->explained[mistake] > 3 * census->mismatched_snvs)
            return MISTAKES[mistake];
    return NULL;
}

clift_status clift_census_judge(const clift_variant_census *census, const clift_genome *genome,
                                bool allow_mismatch, clift_error *err)
{
    const size_t *checks = census->checks, neither = checks[CLIFT_ALLELE_NEITHER];
    const size_t kept = census->outcomes[CLIFT_VARIANT_KEPT];
    size_t checked = 0, skipped = 0;

    for (clift_allele_check check = 0; check < CLIFT_ALLELE_CHECKS; check++)
        checked += checks[check];
    for (clift_variant_outcome outcome = 0; outcome < CLIFT_VARIANT_KEPT; outcome++)
        skipped += census->outcomes[outcome];
    if (skipped - (kept ? census->outcomes[CLIFT_VARIANT_NO_ALTERNATIVE] : 0) > kept)
        return fail_mostly_skipped(census, skipped, genome, err);
    /* Halfway between the right assembly and another, where half fit neither allele. The margin
     * lets a short list have a few mismatches. */
    if (allow_mismatch || neither <= 2 + checked / 4)
        return CLIFT_OK;
    const char *mistake = likely_mistake(census);
    return clift_fail(
        err, CLIFT_EINVAL,
        "%s has neither allele of %zu of %zu variants (%zu match, %zu swapped); %s%s"
        "the variants are%s for another assembly. `allow_mismatch` scores them anyway",
        clift_genome_path(genome), neither, checked, checks[CLIFT_ALLELE_MATCH],
        checks[CLIFT_ALLELE_SWAPPED], mistake ? mistake : "", mistake ? ", or else " : "",
        mistake ? "" : " probably");
}
