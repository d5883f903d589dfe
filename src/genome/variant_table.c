/* Variants as text. VCF comes this way too, and not through htslib, so that it accepts the same
 * variations as any table, and its errors have line numbers. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "genome/variant_file.h"
#include "genome/variant_layout.h"

typedef struct {
    clift_schema schema;
    clift_variant_visitor *visit;
    void *context;

    char *header;               /* as written */
    clift_variant_layout named; /* the columns that it names */
    clift_variant_layout layout;
    clift_counting counting; /* of starts, as the first row shows it */
    int64_t first_line;      /* of the first variant; 0 before it */
    int needed_columns;
} table_reader;

static const char *field(const clift_text_row *row, int column)
{
    return column == CLIFT_NO_COLUMN || column >= CLIFT_TEXT_COLUMNS ? "" : row->fields[column];
}

/* R writes row names without a heading of their own. */
static void allow_for_row_names(clift_variant_layout *layout, const clift_text_row *row)
{
    if (row->count != layout->columns + 1 ||
        (clift_is_bases(field(row, layout->alleles[0])) &&
         clift_is_bases(field(row, layout->alleles[1]))) ||
        !clift_is_bases(field(row, layout->alleles[0] + 1)) ||
        !clift_is_bases(field(row, layout->alleles[1] + 1)) || row->count >= CLIFT_TEXT_COLUMNS)
        return;
    int *const columns[] = {&layout->contig,     &layout->position, &layout->alleles[0],
                            &layout->alleles[1], &layout->id,       &layout->end};
    for (size_t i = 0; i < CLIFT_COUNT(columns); i++)
        *columns[i] += *columns[i] != CLIFT_NO_COLUMN;
}

static clift_status fail_unnamed(const clift_variant_layout *named, clift_error *err)
{
    return clift_fail(
        err, CLIFT_EFORMAT, "the header does not say which %s",
        named->contig == CLIFT_NO_COLUMN ? "column is the contig; name it chr"
        : named->position == CLIFT_NO_COLUMN
            ? "column is the position; name it pos"
            : "columns are the alleles; name them ref and alt, or allele1 and allele2");
}

static clift_status choose_layout(table_reader *state, const clift_text_row *row, clift_error *err)
{
    clift_variant_layout *layout = &state->layout, *named = &state->named;
    clift_text_row heading;
    clift_status status;

    if (!clift_layout_is_whole(named) && clift_text_row_heading(row, &heading)) {
        const clift_variant_layout commented = clift_header_layout(&heading);
        if (clift_layout_is_whole(&commented))
            *named = commented;
    }
    const bool is_named = clift_layout_is_whole(named);
    if (is_named)
        allow_for_row_names(named, row);

    if (state->schema != CLIFT_SCHEMA_AUTO) {
        const clift_variant_layout asked = clift_schema_layout(state->schema);
        if (!clift_layout_agrees(named, &asked))
            return clift_fail(
                err, CLIFT_EFORMAT,
                "the header's columns differ from those of the schema %s; leave out `schema`",
                asked.name);
        *layout = is_named ? *named : asked;
        layout->from_zero = asked.from_zero;
    } else if (is_named) {
        *layout = *named;
    } else if ((status = clift_guess_layout(row, layout, err))) {
        return status;
    } else if (!clift_layout_agrees(named, layout) ||
               (named->alleles[0] != CLIFT_NO_COLUMN && named->id != layout->id)) {
        /* What would pass for the identifier may be a second position, on another assembly. */
        return fail_unnamed(named, err);
    }
    return CLIFT_OK;
}

static clift_status begin_variants(table_reader *state, const clift_text_row *row, clift_error *err)
{
    const clift_variant_layout *layout = &state->layout;
    const clift_status status = choose_layout(state, row, err);
    const int last = CLIFT_MAX(CLIFT_MAX(layout->contig, layout->position),
                               CLIFT_MAX(layout->alleles[0], layout->alleles[1]));

    state->first_line = row->line;
    /* Require one more column, if the first row has it, to notice a last column that was cut short.
     */
    state->needed_columns = last + 1 + (row->count > last + 1);
    return status;
}

static clift_status check_columns(const table_reader *state, const clift_text_row *row,
                                  clift_error *err)
{
    const bool ends_in_empty_cell = strchr("\t,;\"", row->text[strlen(row->text) - 1]);
    if (state->layout.name && row->count > state->layout.columns)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%d columns, but the layout %s has %d; remove the others, or add a "
                          "header that names chr, pos, allele1 and allele2",
                          row->count, state->layout.name, state->layout.columns);
    if (row->count < state->needed_columns && !ends_in_empty_cell)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%d columns, but at least %d are expected; the file is truncated or "
                          "mixes layouts, or this line should start with #",
                          row->count, state->needed_columns);
    return CLIFT_OK;
}

/* Sets what the row's position counts from, where there is a start and an end. */
static clift_status follow_span(table_reader *state, const clift_text_row *row, int *first,
                                clift_error *err)
{
    const clift_counting shown = clift_span_counting(&state->layout, row);
    /* An insertion without an anchor base has the same start whether counting from 0 or from 1. */
    if (strcmp(row->fields[state->layout.alleles[0]], "-") == 0)
        return CLIFT_OK;
    if (!state->counting)
        state->counting = shown ? shown : CLIFT_FROM_ZERO;
    if (shown && shown != state->counting)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "this start and end count from %d, but earlier ones were read as "
            "counting from %d; give only a column pos that counts from 1, or set `schema` to bed",
            shown == CLIFT_FROM_ONE, shown != CLIFT_FROM_ONE);
    *first = state->counting == CLIFT_FROM_ONE;
    return CLIFT_OK;
}

static clift_status read_variant(table_reader *state, const clift_text_row *row, clift_error *err)
{
    const clift_variant_layout *layout = &state->layout;
    clift_variant_record record = {
        .line = row->line,
        .text = row->text,
        .contig = row->fields[layout->contig],
        .alleles = {row->fields[layout->alleles[0]], row->fields[layout->alleles[1]]},
        .id = field(row, layout->id),
        .end = field(row, layout->end),
    };
    clift_status status;

    if ((status = check_columns(state, row, err)))
        return status;
    if ((status = clift_text_row_whole(row, layout->position, &record.position, err)))
        return clift_wrap(err, status, "every variant needs a position");
    if (record.position < 0)
        return clift_fail(err, CLIFT_EFORMAT, "the position is negative: %" PRId64,
                          record.position);
    int first = !layout->from_zero;
    if (layout->from_zero && state->schema == CLIFT_SCHEMA_AUTO &&
        (status = follow_span(state, row, &first, err)))
        return status;
    record.position -= first;
    return state->visit(&record, state->context, err);
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    table_reader *state = context;
    if (state->header && strcmp(row->text, state->header) == 0)
        return CLIFT_OK; /* of a concatenated file */
    if (state->first_line)
        return read_variant(state, row, err);
    const clift_variant_layout named = clift_header_layout(row);
    if (!clift_layout_is_whole(&state->named) &&
        (clift_layout_is_whole(&named) || (!state->header && clift_is_unknown_header(row)))) {
        state->named = named;
        free(state->header);
        return (state->header = strdup(row->text)) ? CLIFT_OK : clift_out_of_memory(err);
    }
    const clift_status status = begin_variants(state, row, err);
    return status ? status : read_variant(state, row, err);
}

clift_status clift_variant_table_read(const char *path, clift_schema schema,
                                      clift_variant_visitor *visit, void *context, clift_error *err)
{
    table_reader state = {.schema = schema,
                          .visit = visit,
                          .context = context,
                          .named = clift_header_layout(&(clift_text_row){0})};
    const clift_status status = clift_text_table_read(path, read_row, &state, err);
    free(state.header);
    return status;
}
