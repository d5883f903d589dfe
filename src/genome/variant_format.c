#include "genome/variant_format.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "genome/variant_header.h"
#include "genome/variant_name.h"

enum { NONE = CLIFT_NO_COLUMN };

typedef struct {
    const clift_format_request *request;
    clift_text_row header, comment; /* either may have no columns */
    const clift_text_row *row;
} table_start;

bool clift_is_whole_header(const clift_format_request *request, const clift_text_row *row)
{
    const clift_variant_layout named = clift_header_layout(row);
    return clift_layout_is_whole(&named) || clift_columns_are_in(&request->columns, row);
}

/* Those that say where a variant is and what it is called. */
static clift_status apply_choices(const table_start *table, clift_variant_layout *layout,
                                  clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (clift_column_role role = 0; !status && role <= CLIFT_COLUMN_VARIANT; role++)
        status = clift_columns_apply(&table->request->columns, role, &table->header, layout, err);
    return status;
}

static bool holds_variant(const clift_variant_layout *layout, const clift_text_row *row, int shift)
{
    const int first = layout->at[CLIFT_COLUMN_ALLELE1], second = layout->at[CLIFT_COLUMN_ALLELE2];
    const int id = layout->at[CLIFT_COLUMN_ID];
    if (first == NONE || second == NONE)
        return id != NONE && clift_name_has_alleles(row->fields[id + shift]);
    return clift_is_bases(row->fields[first + shift]) &&
           clift_is_bases(row->fields[second + shift]);
}

/* R writes row names without a heading of their own. */
static bool has_row_names(const table_start *table, const clift_variant_layout *layout)
{
    const clift_text_row *row = table->row;
    for (clift_column_role role = 0; role < CLIFT_COLUMN_ROLES; role++)
        if (layout->at[role] >= table->header.count)
            return false;
    return row->count == table->header.count + 1 && row->count < CLIFT_TEXT_COLUMNS &&
           !holds_variant(layout, row, 0) && holds_variant(layout, row, 1);
}

/* The columns that the user or the header names. */
static clift_status find_named(table_start *table, clift_variant_layout *named, clift_error *err)
{
    clift_text_row *header = &table->header;

    *named = clift_header_layout(header);
    const clift_status status = apply_choices(table, named, err);
    if (status || !has_row_names(table, named))
        return status;
    memmove(header->fields + 1, header->fields, header->count++ * sizeof *header->fields);
    header->fields[0] = "";
    *named = clift_header_layout(header);
    return apply_choices(table, named, err);
}

static clift_status follow_schema(const table_start *table, clift_variant_layout *layout,
                                  clift_error *err)
{
    clift_variant_layout asked = clift_schema_layout(table->request->schema);
    const clift_status status = apply_choices(table, &asked, err);

    if (status)
        return status;
    if (!clift_layout_agrees(layout, &asked))
        return clift_fail(
            err, CLIFT_EFORMAT,
            "the header's columns differ from those of the schema %s; leave out `schema`",
            asked.name);
    if (!clift_layout_is_whole(layout))
        *layout = asked;
    layout->from_zero = asked.from_zero;
    return CLIFT_OK;
}

static clift_status fail_unnamed(const clift_variant_layout *named, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the header does not say which %s",
                      named->at[CLIFT_COLUMN_CONTIG] == NONE
                          ? "column is the contig; give `columns` chr=NAME"
                      : named->at[CLIFT_COLUMN_POSITION] == NONE
                          ? "column is the position; give `columns` pos=NAME"
                          : "columns are the alleles; give `columns` allele1=NAME,allele2=NAME");
}

static clift_status guess_layout(const table_start *table, const clift_variant_layout *named,
                                 clift_variant_layout *layout, clift_error *err)
{
    clift_status status = clift_guess_layout(table->row, layout, err);
    const bool has_alleles = named->at[CLIFT_COLUMN_ALLELE1] != NONE;

    if (status)
        return table->header.count && (has_alleles || named->at[CLIFT_COLUMN_CONTIG] != NONE)
                   ? fail_unnamed(named, err)
                   : status;
    if ((status = apply_choices(table, layout, err)))
        return status;
    /* What would pass for the identifier may be a second position, on another assembly. */
    if (!clift_layout_agrees(named, layout) ||
        (has_alleles && table->header.count &&
         named->at[CLIFT_COLUMN_ID] != layout->at[CLIFT_COLUMN_ID]))
        return fail_unnamed(named, err);
    return CLIFT_OK;
}

static int count_alleles(const clift_text_row *row)
{
    int count = 0;
    for (int column = 0; column < row->count; column++)
        count += clift_is_bases(row->fields[column]);
    return count;
}

/* The column whose names spell out what the others lack, or NONE. */
static int find_names(const clift_variant_layout *named, const clift_text_row *row)
{
    const char *id = clift_layout_field(named, row, CLIFT_COLUMN_ID);
    const bool needs_alleles = named->at[CLIFT_COLUMN_ALLELE1] == NONE;

    if (needs_alleles && count_alleles(row) > 1)
        return NONE; /* those columns may be in another order than the name */
    if (needs_alleles ? clift_name_has_alleles(id) : clift_name_has_position(id))
        return named->at[CLIFT_COLUMN_ID];
    for (int column = 0; column < row->count; column++)
        if (clift_name_has_alleles(row->fields[column]))
            return column;
    return NONE;
}

/* Names that the user chose give the position even if columns do. */
static void take_from_names(const clift_column_choice *choice, clift_variant_layout *layout)
{
    int *at = layout->at;
    const bool prefers_names =
        *choice->values[CLIFT_COLUMN_VARIANT] && !*choice->values[CLIFT_COLUMN_POSITION];

    if (at[CLIFT_COLUMN_CONTIG] == NONE)
        at[CLIFT_COLUMN_CONTIG] = CLIFT_NAME_CONTIG;
    if (prefers_names || at[CLIFT_COLUMN_POSITION] == NONE ||
        (layout->from_zero && !choice->from_zero)) { /* such a start may be a gene's */
        at[CLIFT_COLUMN_CONTIG] = CLIFT_NAME_CONTIG;
        at[CLIFT_COLUMN_POSITION] = CLIFT_NAME_POSITION;
        at[CLIFT_COLUMN_END] = NONE;
        layout->from_zero = false;
    }
    if (at[CLIFT_COLUMN_ALLELE1] == NONE || at[CLIFT_COLUMN_ALLELE2] == NONE) {
        at[CLIFT_COLUMN_ALLELE1] = CLIFT_NAME_ALLELE1;
        at[CLIFT_COLUMN_ALLELE2] = CLIFT_NAME_ALLELE2;
        layout->lists_reference_first = true;
    }
    if (at[CLIFT_COLUMN_ID] == NONE && !*choice->values[CLIFT_COLUMN_ID])
        at[CLIFT_COLUMN_ID] = at[CLIFT_COLUMN_VARIANT];
}

/* Any column of single digits could pass for alleles. */
static bool is_convincing(const clift_variant_layout *guess, const clift_text_row *row)
{
    return !clift_name_has_position(clift_layout_field(guess, row, CLIFT_COLUMN_CONTIG)) &&
           (clift_is_bases(clift_layout_field(guess, row, CLIFT_COLUMN_ALLELE1)) ||
            clift_is_bases(clift_layout_field(guess, row, CLIFT_COLUMN_ALLELE2)));
}

/* Without named columns, a schema comes first, and then the variants' names. */
static clift_status infer_layout(table_start *table, clift_variant_layout *layout, clift_error *err)
{
    clift_variant_layout guessed;
    clift_status status = guess_layout(table, layout, &guessed, err);
    const bool has_names = find_names(layout, table->row) != NONE;

    if (!status && (!has_names || is_convincing(&guessed, table->row))) {
        *layout = guessed;
        return CLIFT_OK;
    }
    if (!has_names)
        return status;
    if (!table->header.count && table->comment.count == table->row->count) {
        table->header = table->comment;
        if ((status = find_named(table, layout, err)))
            return status;
    }
    layout->at[CLIFT_COLUMN_VARIANT] = find_names(layout, table->row);
    return layout->at[CLIFT_COLUMN_VARIANT] == NONE ? fail_unnamed(layout, err) : CLIFT_OK;
}

static clift_status choose_layout(table_start *table, clift_variant_layout *layout,
                                  clift_error *err)
{
    const clift_format_request *request = table->request;
    clift_status status;

    if (!clift_is_whole_header(request, &table->header) &&
        clift_is_whole_header(request, &table->comment))
        table->header = table->comment;
    if ((status = find_named(table, layout, err)))
        return status;
    if (request->schema != CLIFT_SCHEMA_AUTO)
        status = follow_schema(table, layout, err);
    else if (!clift_layout_is_whole(layout) && layout->at[CLIFT_COLUMN_VARIANT] == NONE)
        status = infer_layout(table, layout, err);
    if (!status && layout->at[CLIFT_COLUMN_VARIANT] != NONE)
        take_from_names(&request->columns, layout);
    return status;
}

static clift_status choose_alleles(const table_start *table, clift_variant_format *format,
                                   clift_error *err)
{
    const clift_column_choice *choice = &table->request->columns;
    const clift_text_row *header = &table->header;
    clift_variant_layout *layout = &format->layout;
    int *at = layout->at;
    clift_status status;

    if ((format->has_effects = clift_header_has_effects(header, table->row)))
        at[CLIFT_COLUMN_EFFECT_ALLELE] = clift_header_effect_allele(header, layout);
    layout->lists_reference_first |=
        clift_header_lists_reference_first(header, layout, format->has_effects);
    if ((status = clift_columns_apply(choice, CLIFT_COLUMN_GENOME_ALLELE, header, layout, err)) ||
        (status = clift_columns_apply(choice, CLIFT_COLUMN_EFFECT_ALLELE, header, layout, err)))
        return status;
    if (*choice->values[CLIFT_COLUMN_EFFECT_ALLELE])
        format->has_effects = at[CLIFT_COLUMN_EFFECT_ALLELE] != NONE;

    const int first = at[CLIFT_COLUMN_ALLELE1], second = at[CLIFT_COLUMN_ALLELE2];
    const int genome = at[CLIFT_COLUMN_GENOME_ALLELE];
    if (first == second)
        return clift_fail(err, CLIFT_EINVAL,
                          "both alleles would be column %d; give allele1 and allele2 in `columns`",
                          first + 1);
    if (genome != NONE && genome != first && genome != second)
        return clift_fail(err, CLIFT_EINVAL,
                          "genome_allele in `columns` is column %d, but must be that of allele1 or "
                          "of allele2",
                          genome + 1);
    return CLIFT_OK;
}

static void name_columns(const clift_text_row *header, clift_variant_format *format)
{
    const int *at = format->layout.at;
    for (clift_column_role role = 0; role < CLIFT_COLUMN_ROLES; role++) {
        const int column = at[role] >= CLIFT_NAME_CONTIG ? at[CLIFT_COLUMN_VARIANT] : at[role];
        char *heading = format->headings[role];
        if (column == NONE)
            *heading = '\0';
        else if (column < header->count && *header->fields[column])
            snprintf(heading, CLIFT_HEADING_SIZE, "%s", header->fields[column]);
        else
            snprintf(heading, CLIFT_HEADING_SIZE, "%d", column + 1);
    }
    const int harmonised = clift_header_column(header, "hm_effect_allele");
    format->ignores_harmonised = harmonised != NONE && harmonised != at[CLIFT_COLUMN_ALLELE1] &&
                                 harmonised != at[CLIFT_COLUMN_ALLELE2];
}

clift_status clift_choose_format(const clift_format_request *request, clift_text_row header,
                                 const clift_text_row *row, clift_variant_format *format,
                                 clift_error *err)
{
    table_start table = {.request = request, .header = header, .row = row};
    clift_status status;

    if (!clift_is_vcf_meta_line(row->comment) && !clift_text_row_heading(row, &table.comment))
        table.comment.count = 0;
    if ((status = choose_layout(&table, &format->layout, err)) ||
        (status = choose_alleles(&table, format, err)))
        return status;
    name_columns(&table.header, format);
    return clift_kept_columns_choose(request->keep, &table.header, row, &format->layout,
                                     &format->kept, err);
}
