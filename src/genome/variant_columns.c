#include "genome/variant_columns.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "genome/variant_header.h"

static const char *const KEYS[CLIFT_COLUMN_ROLES] = {
    "chr", "pos", "end", "allele1", "allele2", "id", "variant", "genome_allele", "effect_allele"};

const char *clift_column_key(clift_column_role role)
{
    return KEYS[role];
}

static bool has_key(const char *item, const char *key)
{
    return strncmp(item, key, strlen(key)) == 0 && item[strlen(key)] == '=';
}

static clift_status parse_item(const char *item, int length, clift_column_choice *choice,
                               clift_error *err)
{
    const bool is_start = has_key(item, "start");
    clift_column_role role = is_start ? CLIFT_COLUMN_POSITION : 0;

    while (!is_start && role < CLIFT_COLUMN_ROLES && !has_key(item, KEYS[role]))
        role++;
    const int skipped = (int)strcspn(item, "=") + 1, size = length - skipped;
    if (role == CLIFT_COLUMN_ROLES || size < 1 || size >= CLIFT_HEADING_SIZE)
        return clift_fail(err, CLIFT_EINVAL,
                          "`columns` has \"%.*s\", but takes KEY=COLUMN, where the keys are chr, "
                          "pos, start, end, allele1, allele2, id, variant, genome_allele and "
                          "effect_allele",
                          length, item);
    if (*choice->values[role])
        return clift_fail(err, CLIFT_EINVAL, "`columns` gives %s twice", KEYS[role]);
    snprintf(choice->values[role], CLIFT_HEADING_SIZE, "%.*s", size, item + skipped);
    choice->from_zero |= is_start;
    return CLIFT_OK;
}

clift_status clift_columns_parse(const char *text, clift_column_choice *choice, clift_error *err)
{
    clift_status status = CLIFT_OK;
    *choice = (clift_column_choice){0};
    while (!status && text && *(text += strspn(text, ", "))) {
        const size_t length = strcspn(text, ",");
        status = parse_item(text, (int)length, choice, err);
        text += length;
    }
    return status;
}

static bool is_none(const clift_column_choice *choice, clift_column_role role)
{
    return (role == CLIFT_COLUMN_END || role == CLIFT_COLUMN_ID ||
            role == CLIFT_COLUMN_EFFECT_ALLELE) &&
           strcmp(choice->values[role], "none") == 0;
}

bool clift_columns_are_in(const clift_column_choice *choice, const clift_text_row *row)
{
    bool has_headings = false;
    for (clift_column_role role = 0; role <= CLIFT_COLUMN_VARIANT; role++) {
        const char *value = choice->values[role];
        int64_t number;
        if (!*value || is_none(choice, role) || clift_parse_whole(value, &number))
            continue;
        if (clift_header_column(row, value) == CLIFT_NO_COLUMN)
            return false;
        has_headings = true;
    }
    return has_headings;
}

/* Alleles without headings of their own go by their keys. */
static int find_heading(const char *name, const clift_text_row *header,
                        const clift_variant_layout *layout)
{
    const int column = clift_header_column(header, name);
    for (clift_column_role allele = CLIFT_COLUMN_ALLELE1; allele <= CLIFT_COLUMN_ALLELE2; allele++)
        if (column == CLIFT_NO_COLUMN && layout->at[allele] >= header->count &&
            strcmp(name, KEYS[allele]) == 0)
            return layout->at[allele];
    return column;
}

clift_status clift_fail_absent_column(const char *option, const char *name,
                                      const clift_text_row *header, clift_error *err)
{
    if (!header->count)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s names %s, but the table has no header; give the column's "
                          "number, from 1",
                          option, name);
    clift_error_set(err, "%s names %s, but the header has only", option, name);
    for (int column = 0; column < header->count; column++)
        clift_error_append(err, "%s %.40s", column ? "," : "", header->fields[column]);
    return CLIFT_EINVAL;
}

clift_status clift_columns_apply(const clift_column_choice *choice, clift_column_role role,
                                 const clift_text_row *header, clift_variant_layout *layout,
                                 clift_error *err)
{
    const char *value = choice->values[role];
    int64_t number;

    if (!*value)
        return CLIFT_OK;
    if (role == CLIFT_COLUMN_POSITION)
        layout->from_zero = choice->from_zero;
    if (role == CLIFT_COLUMN_ALLELE1)
        layout->lists_reference_first = false;

    if (is_none(choice, role))
        layout->at[role] = CLIFT_NO_COLUMN;
    else if (!clift_parse_whole(value, &number)) {
        if ((layout->at[role] = find_heading(value, header, layout)) == CLIFT_NO_COLUMN)
            return clift_fail_absent_column("`columns`", value, header, err);
    } else if (number >= 1 && number <= CLIFT_TEXT_COLUMNS)
        layout->at[role] = (int)number - 1;
    else
        return clift_fail(err, CLIFT_EINVAL, "`columns` has %s=%s, but they count from 1 to %d",
                          KEYS[role], value, CLIFT_TEXT_COLUMNS);
    return CLIFT_OK;
}
