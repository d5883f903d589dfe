#include "genome/variant_layout.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

enum { NONE = CLIFT_NO_COLUMN };

static const clift_variant_layout SCHEMAS[] = {
    [CLIFT_SCHEMA_CHROMBPNET] = {"chrombpnet", 5, 0, 1, {2, 3}, 4, NONE, false},
    [CLIFT_SCHEMA_ORIGINAL] = {"original", 5, 0, 1, {3, 4}, 2, NONE, false},
    [CLIFT_SCHEMA_PLINK] = {"plink", 6, 0, 3, {4, 5}, 1, NONE, false},
    [CLIFT_SCHEMA_PLINK2] = {"plink2", 5, 0, 2, {3, 4}, 1, NONE, false},
    [CLIFT_SCHEMA_BED] = {"bed", 6, 0, 1, {3, 4}, 5, 2, true},
};

clift_variant_layout clift_schema_layout(clift_schema schema)
{
    return SCHEMAS[schema];
}

bool clift_is_bases(const char *text)
{
    return *text && !text[strspn(text, "ACGTacgt")];
}

/* Only letters and digits count, so "#Ref Allele" and R's "Ref.Allele" are both refallele. */
static bool is_named(const char *field, const char *name)
{
    for (; *field; field++)
        if (isalnum((unsigned char)*field) && tolower((unsigned char)*field) != *name++)
            return false;
    return !*name;
}

/* The column of the first of the names, which end with null, that the header has. */
static int find_column(const clift_text_row *header, const char *const *names)
{
    for (; *names; names++)
        for (int column = 0; column < header->count; column++)
            if (is_named(header->fields[column], *names))
                return column;
    return NONE;
}

#define COLUMN(header, ...) find_column((header), (const char *const[]){__VA_ARGS__, NULL})

static void find_alleles(const clift_text_row *header, int columns[2])
{
    /* An association study's effect allele comes second, so that its effects and the scores have
     * the same direction. */
    static const char *const PAIRS[][2] = {
        {"allele1", "allele2"},
        {"ref", "alt"},
        {"refallele", "altallele"},
        {"reference", "alternate"},
        {"reference", "alternative"},
        {"referenceallele", "alternateallele"},
        {"referenceallele", "alternativeallele"},
        {"referenceallele", "tumorseqallele2"},
        {"otherallele", "effectallele"},
        {"noneffectallele", "effectallele"},
        {"nea", "ea"},
        {"oa", "ea"},
        {"allele0", "allele1"},
        {"a0", "a1"},
        {"a1", "a2"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(PAIRS); i++)
        if ((columns[0] = COLUMN(header, PAIRS[i][0])) != NONE &&
            (columns[1] = COLUMN(header, PAIRS[i][1])) != NONE)
            return;
    columns[0] = columns[1] = NONE;
}

clift_variant_layout clift_header_layout(const clift_text_row *row)
{
    const int position = COLUMN(row, "pos", "position", "bp", "basepairlocation", "genpos");
    const int start = COLUMN(row, "start", "chromstart", "startposition");
    const int end = COLUMN(row, "end", "chromend", "endposition");
    /* The bed schema calls its start pos. */
    const bool is_span = position == NONE || (start == NONE && end == position + 1);
    clift_variant_layout named = {
        .columns = row->count,
        .contig = COLUMN(row, "chr", "chrom", "chromosome", "contig", "seqnames"),
        .position = position == NONE ? start : position,
        .id = COLUMN(row, "variantid", "id", "rsid", "snp", "snpid", "markername", "name"),
        .end = end,
        .from_zero = is_span,
    };
    find_alleles(row, named.alleles);
    return named;
}

bool clift_layout_is_whole(const clift_variant_layout *layout)
{
    return layout->contig != NONE && layout->position != NONE && layout->alleles[0] != NONE;
}

static bool may_be(int named, int column)
{
    return named == NONE || named == column;
}

bool clift_layout_agrees(const clift_variant_layout *named, const clift_variant_layout *schema)
{
    return may_be(named->contig, schema->contig) && may_be(named->position, schema->position) &&
           may_be(named->alleles[0], schema->alleles[0]) &&
           may_be(named->alleles[1], schema->alleles[1]);
}

/* The end minus the start; negative if the row lacks either. */
static int64_t span_width(const clift_variant_layout *layout, const clift_text_row *row)
{
    int64_t start, end;
    return layout->end != NONE && clift_parse_whole(row->fields[layout->position], &start) &&
                   clift_parse_whole(row->fields[layout->end], &end)
               ? end - start
               : -1;
}

clift_counting clift_span_counting(const clift_variant_layout *layout, const clift_text_row *row)
{
    const char *first = row->fields[layout->alleles[0]];
    const int64_t width = span_width(layout, row), length = (int64_t)strlen(first);

    if (!clift_is_bases(first))
        return CLIFT_COUNTING_UNKNOWN;
    if (width == length)
        return CLIFT_FROM_ZERO;
    /* A width of one is no evidence, since many BED files give it to every variant. */
    return width == length - 1 && width != 1 ? CLIFT_FROM_ONE : CLIFT_COUNTING_UNKNOWN;
}

/* A first row whose position is merely bad has bases, and must be reported. */
bool clift_is_unknown_header(const clift_text_row *row)
{
    bool all_names = true, numbered_by_pandas = true;
    for (int column = 0; column < row->count; column++) {
        int64_t number;
        const bool is_number = clift_parse_whole(row->fields[column], &number);
        all_names &= !is_number && !clift_is_bases(row->fields[column]);
        numbered_by_pandas &= is_number && number == column;
    }
    return all_names || numbered_by_pandas;
}

/* 0 for what cannot be an allele. Dots and dashes also stand for missing identifiers. */
static int likeness_to_allele(const char *field)
{
    if (clift_is_bases(field))
        return 3;
    if (strcmp(field, "-") == 0 || (*field && !field[strspn(field, "ACGTNacgtn,")]))
        return 2;
    return strlen(field) == 1 || strpbrk(field, "<[]") || !strcmp(field, "INS") ||
           !strcmp(field, "DEL") || !strcmp(field, "TRUE"); /* which R makes of T */
}

static int fit(const clift_variant_layout *layout, const clift_text_row *row)
{
    const char *one = row->fields[layout->alleles[0]], *other = row->fields[layout->alleles[1]];
    const int first = likeness_to_allele(one), second = likeness_to_allele(other);
    /* A list may well name its first variant "a". */
    const bool differ_in_case =
        clift_is_bases(one) && clift_is_bases(other) && !isupper(*one) != !isupper(*other);
    const int64_t width = span_width(layout, row);
    const bool spans_allele = width >= 0 && width <= (int64_t)strlen(one);
    int64_t number;
    if (row->count > layout->columns || !first || !second ||
        (layout->end != NONE && !clift_parse_whole(row->fields[layout->end], &number)))
        return 0;
    return first + second + clift_parse_whole(row->fields[layout->position], &number) +
           (row->count == layout->columns) - differ_in_case + 2 * spans_allele;
}

clift_status clift_guess_layout(const clift_text_row *row, clift_variant_layout *layout,
                                clift_error *err)
{
    const clift_variant_layout *best = NULL, *rival = NULL;
    int best_fit = 0;

    for (size_t i = CLIFT_SCHEMA_AUTO + 1; i < CLIFT_COUNT(SCHEMAS); i++) {
        const int score = fit(&SCHEMAS[i], row);
        if (score > best_fit) {
            best = &SCHEMAS[i];
            best_fit = score;
            rival = NULL;
        } else if (best && score == best_fit && SCHEMAS[i].alleles[0] != best->alleles[0]) {
            rival = &SCHEMAS[i];
        }
    }
    if (rival)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the columns fit the layouts %s and %s alike; name one with `schema`",
                          best->name, rival->name);
    if (!best)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "these %d columns are in no layout that clift knows. It accepts VCF and BCF; a header "
            "that names chr, pos, allele1 and allele2 (or ref and alt); and exactly the columns "
            "of a schema: chrombpnet (chr, pos, allele1, allele2, variant_id), original (chr, pos, "
            "variant_id, allele1, allele2), plink (chr, variant_id, distance, pos, allele1, "
            "allele2) or bed (chr, pos, end, allele1, allele2, variant_id)",
            row->count);
    *layout = *best;
    return CLIFT_OK;
}
