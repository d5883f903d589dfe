#include "genome/variant_header.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "genome/variant_name.h"

enum { NONE = CLIFT_NO_COLUMN };

#define EFFECT_OF "@(beta|effect|?(log)or|z?(score))?(of|for)"

typedef enum {
    REFERENCE_FIRST, /* and effects are the alternative allele's */
    EFFECT_FIRST,
    EFFECT_SECOND,
    EFFECT_NAMED, /* the second, whatever else the header has */
    BY_PROGRAM
} convention;

typedef struct {
    const char *first, *second;
    convention convention;
} allele_pair;

/* The first pair that a header has wins. Add new ones at the end, or signs of scores change. */
static const allele_pair PAIRS[] = {
    {"allele1", "allele2", BY_PROGRAM}, /* variant-scorer, METAL, SAIGE */
    {"ref", "alt", REFERENCE_FIRST},    /* VCF, FinnGen, PLINK 2 */
    {"refallele", "altallele", REFERENCE_FIRST},
    {"reference", "alternate", REFERENCE_FIRST},
    {"reference", "alternative", REFERENCE_FIRST},
    {"referenceallele", "alternateallele", REFERENCE_FIRST},
    {"referenceallele", "alternativeallele", REFERENCE_FIRST},
    {"referenceallele", "tumorseqallele2", REFERENCE_FIRST}, /* MAF */
    {"otherallele", "effectallele", EFFECT_NAMED},           /* GWAS-SSF */
    {"noneffectallele", "effectallele", EFFECT_NAMED},
    {"nea", "ea", EFFECT_NAMED},
    {"oa", "ea", EFFECT_NAMED},
    {"allele0", "allele1", EFFECT_SECOND}, /* BOLT-LMM, REGENIE */
    {"a0", "a1", EFFECT_SECOND},
    {"a1", "a2", EFFECT_FIRST},                        /* PLINK 1, PGC */
    {"hmotherallele", "hmeffectallele", EFFECT_NAMED}, /* the GWAS Catalog */
    {"allelea", "alleleb", EFFECT_SECOND},             /* SNPTEST */
    {"ref", "alt1", REFERENCE_FIRST},
    {"otherallele", "testedallele", EFFECT_NAMED},
    {"otherallele", "assessedallele", EFFECT_NAMED},
    {"noncodedallele", "codedallele", EFFECT_NAMED},
};

typedef struct {
    char text[64];
} plain_heading;

/* "#Ref Allele" and R's "Ref.Allele" are both refallele. */
static plain_heading simplify(const char *heading)
{
    plain_heading plain = {""};
    for (size_t length = 0; *heading && length + 1 < sizeof plain.text; heading++)
        if (isalnum((unsigned char)*heading))
            plain.text[length++] = (char)tolower((unsigned char)*heading);
    return plain;
}

static bool is_named(const char *heading, const char *pattern)
{
    return !fnmatch(pattern, simplify(heading).text, FNM_EXTMATCH);
}

/* The column of the first of the patterns, which end with null, that the header has. */
static int find_column(const clift_text_row *header, const char *const *patterns)
{
    for (; *patterns; patterns++)
        for (int column = 0; column < header->count; column++)
            if (is_named(header->fields[column], *patterns))
                return column;
    return NONE;
}

#define COLUMN(header, ...) find_column((header), (const char *const[]){__VA_ARGS__, NULL})

int clift_header_column(const clift_text_row *header, const char *name)
{
    const plain_heading plain = simplify(name);
    for (int column = 0; column < header->count; column++)
        if (strcmp(header->fields[column], name) == 0)
            return column;
    return *plain.text ? COLUMN(header, plain.text) : NONE;
}

static void find_alleles(const clift_text_row *header, clift_variant_layout *layout)
{
    for (const allele_pair *pair = PAIRS; pair < PAIRS + CLIFT_COUNT(PAIRS); pair++) {
        const int first = COLUMN(header, pair->first), second = COLUMN(header, pair->second);
        if (first != NONE && second != NONE) {
            layout->at[CLIFT_COLUMN_ALLELE1] = first;
            layout->at[CLIFT_COLUMN_ALLELE2] = second;
            return;
        }
    }
}

clift_variant_layout clift_header_layout(const clift_text_row *row)
{
    const int start = COLUMN(row, "start", "chromstart", "startposition");
    int position = COLUMN(row, "pos", "position", "bp", "basepairlocation", "genpos");
    if (position == NONE && start == NONE) /* beside a start, PS is rather a phase set */
        position = COLUMN(row, "hmpos", "chrposition", "bpos", "ps");
    const int end = COLUMN(row, "end", "chromend", "endposition");
    clift_variant_layout named = clift_empty_layout();

    named.at[CLIFT_COLUMN_CONTIG] = COLUMN(row, "chr", "chrom", "chromosome", "contig", "seqnames",
                                           "hmchrom", "hmchr", "chrname");
    named.at[CLIFT_COLUMN_POSITION] = position == NONE ? start : position;
    named.at[CLIFT_COLUMN_END] = end;
    named.at[CLIFT_COLUMN_ID] =
        COLUMN(row, "variantid", "id", "rsid", "snp", "snpid", "markername", "name");
    if (named.at[CLIFT_COLUMN_ID] == NONE) {
        named.at[CLIFT_COLUMN_ID] = COLUMN(row, "rsids", "hmrsid", "hmvariantid", "markerid",
                                           "marker", "rsnumber", "rs", "variant");
        named.has_newer_id = named.at[CLIFT_COLUMN_ID] != NONE;
    }
    /* The bed schema calls its start pos. */
    named.from_zero = position == NONE || (start == NONE && end == position + 1);
    find_alleles(row, &named);
    return named;
}

/* A first row whose position is merely bad has bases, and must be reported. */
bool clift_is_unknown_header(const clift_text_row *row)
{
    bool all_names = true, numbered_by_pandas = true;
    for (int column = 0; column < row->count; column++) {
        const char *field = row->fields[column];
        int64_t number;
        const bool is_number = clift_parse_whole(field, &number);
        all_names &= !is_number && !clift_is_bases(field) && !clift_name_has_alleles(field);
        numbered_by_pandas &= is_number && number == column;
    }
    return all_names || numbered_by_pandas;
}

static bool may_be_number(const char *text)
{
    return !text[strspn(text, "0123456789+-.,eE")] || clift_is_missing_value(text);
}

bool clift_header_has_effects(const clift_text_row *header, const clift_text_row *row)
{
    /* An annotation's Effect is a word, such as missense. */
    for (int column = 0; column < header->count; column++)
        if (is_named(header->fields[column], "@(effect|b|z|est|hr)") &&
            may_be_number(row->fields[column]))
            return true;
    return COLUMN(header, "?(hm|*add|*meta|std)beta*", "effect@(size|weight)",
                  (EFFECT_OF "@(a?(llele)[012]|ref|alt)"), "slope", "nes", "?(log|ln)or", "logodds",
                  "*oddsratio", "hazardratio", "zscore", "[tz]stat") != NONE;
}

/* Null if the two columns are no known pair in this order. */
static const allele_pair *find_pair(const clift_text_row *header, int first, int second)
{
    for (const allele_pair *pair = PAIRS; pair < PAIRS + CLIFT_COUNT(PAIRS); pair++)
        if (first < header->count && is_named(header->fields[first], pair->first) &&
            second < header->count && is_named(header->fields[second], pair->second))
            return pair;
    return NULL;
}

/* Effects are Allele2's in SAIGE and Allele1's in METAL, so their other headings must tell. */
static int choose_by_program(const clift_text_row *header, int first, int second)
{
    if (COLUMN(header, "a[cf]allele2", "markerid", "imputationinfo", "isspa*") != NONE)
        return second;
    if (COLUMN(header, "effect", "stderr", "zscore", "freq1", "freqallele1*", "direction") != NONE)
        return first;
    return NONE;
}

/* Whether there is a heading such as BETA_A2. */
static bool has_effect_of(const clift_text_row *header, const char *allele)
{
    return COLUMN(header, clift_named(EFFECT_OF "%s", allele).text) != NONE;
}

/* Whether a further column of alleles may be the one that the effects are of. */
static bool has_unknown_allele(const clift_text_row *header)
{
    return COLUMN(header,
                  "!(ref*|alt*|other|non*|minor|major|anc*|derived|*freq*|?(m)a[cf]*)allele") !=
           NONE;
}

int clift_header_effect_allele(const clift_text_row *header, const clift_variant_layout *layout)
{
    int first = layout->at[CLIFT_COLUMN_ALLELE1], second = layout->at[CLIFT_COLUMN_ALLELE2];
    const bool is_in_name = first == CLIFT_NAME_ALLELE1;
    const allele_pair *pair = find_pair(header, first, second);

    if (!pair && (pair = find_pair(header, second, first))) {
        first = layout->at[CLIFT_COLUMN_ALLELE2];
        second = layout->at[CLIFT_COLUMN_ALLELE1];
    }
    if (pair && pair->convention == EFFECT_NAMED)
        return second;
    const int named = COLUMN(header, "effectallele", "ea",
                             "@(eff|test?(ed)|assessed|coded|counted|risk|inc?(reasing))allele");
    if (named != NONE || (!pair && !is_in_name))
        return named;
    if (pair && has_effect_of(header, pair->first) != has_effect_of(header, pair->second))
        return has_effect_of(header, pair->first) ? first : second;
    if (!pair || pair->convention == REFERENCE_FIRST) {
        const int counted = COLUMN(header, "a1", "allele1"); /* by PLINK, which may count REF */
        return counted != NONE ? counted : has_unknown_allele(header) ? NONE : second;
    }
    if (pair->convention == BY_PROGRAM)
        return choose_by_program(header, first, second);
    return pair->convention == EFFECT_FIRST ? first : second;
}

bool clift_header_lists_reference_first(const clift_text_row *header,
                                        const clift_variant_layout *layout, bool has_effects)
{
    const allele_pair *pair =
        find_pair(header, layout->at[CLIFT_COLUMN_ALLELE1], layout->at[CLIFT_COLUMN_ALLELE2]);
    return pair && (pair->convention == REFERENCE_FIRST ||
                    (pair->convention == BY_PROGRAM && !has_effects));
}
