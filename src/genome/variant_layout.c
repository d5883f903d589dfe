#include "genome/variant_layout.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

enum { NONE = CLIFT_NO_COLUMN };

#define AT(contig, position, end, allele1, allele2, id)               \
    {                                                                 \
        contig, position, end, allele1, allele2, id, NONE, NONE, NONE \
    }

/* variant-scorer takes allele 1 to be the genome's. PLINK orders alleles by their frequency. */
static const clift_variant_layout SCHEMAS[] = {
    [CLIFT_SCHEMA_CHROMBPNET] = {"chrombpnet", 5, AT(0, 1, NONE, 2, 3, 4),
                                 .lists_reference_first = true},
    [CLIFT_SCHEMA_ORIGINAL] = {"original", 5, AT(0, 1, NONE, 3, 4, 2),
                               .lists_reference_first = true},
    [CLIFT_SCHEMA_PLINK] = {"plink", 6, .at = AT(0, 3, NONE, 4, 5, 1)},
    [CLIFT_SCHEMA_PLINK2] = {"plink2", 5, .at = AT(0, 2, NONE, 3, 4, 1)},
    [CLIFT_SCHEMA_BED] = {"bed", 6, AT(0, 1, 2, 3, 4, 5), .from_zero = true,
                          .lists_reference_first = true},
};

static const clift_variant_layout VCF = {"VCF", 0, AT(0, 1, NONE, 3, 4, 2),
                                         .lists_reference_first = true};

clift_variant_layout clift_empty_layout(void)
{
    return (clift_variant_layout){.at = AT(NONE, NONE, NONE, NONE, NONE, NONE)};
}

clift_variant_layout clift_schema_layout(clift_schema schema)
{
    return SCHEMAS[schema];
}

clift_column_role clift_column_role_at(const clift_variant_layout *layout, int column)
{
    clift_column_role role = 0;
    while (role < CLIFT_COLUMN_ROLES && layout->at[role] != column)
        role++;
    return role;
}

const char *clift_schema_heading(clift_column_role role)
{
    static const char *const HEADINGS[CLIFT_COLUMN_ROLES] = {"chr",     "pos",     "end",
                                                             "allele1", "allele2", "variant_id"};
    return HEADINGS[role];
}

bool clift_is_bases(const char *text)
{
    return *text && !text[strspn(text, "ACGTacgt")];
}

static const clift_column_role NEEDED[] = {CLIFT_COLUMN_CONTIG, CLIFT_COLUMN_POSITION,
                                           CLIFT_COLUMN_ALLELE1, CLIFT_COLUMN_ALLELE2};

bool clift_layout_is_whole(const clift_variant_layout *layout)
{
    for (size_t i = 0; i < CLIFT_COUNT(NEEDED); i++)
        if (layout->at[NEEDED[i]] == NONE)
            return false;
    return true;
}

bool clift_layout_agrees(const clift_variant_layout *named, const clift_variant_layout *schema)
{
    for (size_t i = 0; i < CLIFT_COUNT(NEEDED); i++)
        if (named->at[NEEDED[i]] != NONE && named->at[NEEDED[i]] != schema->at[NEEDED[i]])
            return false;
    return true;
}

const char *clift_layout_field(const clift_variant_layout *layout, const clift_text_row *row,
                               clift_column_role role)
{
    return layout->at[role] == NONE ? "" : row->fields[layout->at[role]];
}

/* The end minus the start; negative if the row lacks either. */
static int64_t span_width(const clift_variant_layout *layout, const clift_text_row *row)
{
    int64_t start, end;
    return clift_parse_whole(clift_layout_field(layout, row, CLIFT_COLUMN_POSITION), &start) &&
                   clift_parse_whole(clift_layout_field(layout, row, CLIFT_COLUMN_END), &end)
               ? end - start
               : -1;
}

clift_counting clift_span_counting(const clift_variant_layout *layout, const clift_text_row *row)
{
    const char *first = clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE1);
    const int64_t width = span_width(layout, row), length = (int64_t)strlen(first);

    if (!clift_is_bases(first))
        return CLIFT_COUNTING_UNKNOWN;
    if (width == length)
        return CLIFT_FROM_ZERO;
    /* A width of one is no evidence, since many BED files give it to every variant. */
    return width == length - 1 && width != 1 ? CLIFT_FROM_ONE : CLIFT_COUNTING_UNKNOWN;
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

static bool spans_allele(const clift_variant_layout *layout, const clift_text_row *row)
{
    const int64_t width = span_width(layout, row);
    return width >= 0 &&
           width <= (int64_t)strlen(clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE1));
}

static int fit(const clift_variant_layout *layout, const clift_text_row *row)
{
    const char *one = clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE1),
               *other = clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE2);
    const int first = likeness_to_allele(one), second = likeness_to_allele(other);
    /* A list may well name its first variant "a". */
    const bool differ_in_case =
        clift_is_bases(one) && clift_is_bases(other) && !isupper(*one) != !isupper(*other);
    int64_t number;
    if (row->count > layout->columns || !first || !second ||
        (layout->at[CLIFT_COLUMN_END] != NONE &&
         !clift_parse_whole(clift_layout_field(layout, row, CLIFT_COLUMN_END), &number)))
        return 0;
    return first + second +
           clift_parse_whole(clift_layout_field(layout, row, CLIFT_COLUMN_POSITION), &number) +
           (row->count == layout->columns) - differ_in_case + 2 * spans_allele(layout, row);
}

bool clift_is_vcf_meta_line(const char *comment)
{
    return comment && !fnmatch("##*=*", comment, 0);
}

/* With only five columns it is the schema original. */
static bool is_vcf(const clift_text_row *row)
{
    const clift_variant_layout *bed = &SCHEMAS[CLIFT_SCHEMA_BED];
    return clift_is_vcf_meta_line(row->comment) && row->count > 5 &&
           likeness_to_allele(clift_layout_field(&VCF, row, CLIFT_COLUMN_ALLELE1)) > 1 &&
           !(row->count == bed->columns && spans_allele(bed, row));
}

clift_status clift_guess_layout(const clift_text_row *row, clift_variant_layout *layout,
                                clift_error *err)
{
    const clift_variant_layout *best = NULL, *rival = NULL;
    int best_fit = 0;

    if (is_vcf(row)) {
        *layout = VCF;
        return CLIFT_OK;
    }
    for (size_t i = CLIFT_SCHEMA_AUTO + 1; i < CLIFT_COUNT(SCHEMAS); i++) {
        const int score = fit(&SCHEMAS[i], row);
        if (score > best_fit) {
            best = &SCHEMAS[i];
            best_fit = score;
            rival = NULL;
        } else if (best && score == best_fit &&
                   SCHEMAS[i].at[CLIFT_COLUMN_ALLELE1] != best->at[CLIFT_COLUMN_ALLELE1]) {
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
            "that names chr, pos, allele1 and allele2 (or ref and alt); names such as 1:100:A:G; "
            "and exactly the columns "
            "of a schema: chrombpnet (chr, pos, allele1, allele2, variant_id), original (chr, pos, "
            "variant_id, allele1, allele2), plink (chr, variant_id, distance, pos, allele1, "
            "allele2) or bed (chr, pos, end, allele1, allele2, variant_id). `columns` names those "
            "of any other table",
            row->count);
    *layout = *best;
    return CLIFT_OK;
}
