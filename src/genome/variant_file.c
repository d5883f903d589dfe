/* VCF is read as a table, and not through htslib, so that it accepts the same variations as any
 * table, and its errors have line numbers. */
#include "genome/variant_file.h"

#include <htslib/kstring.h>
#include <inttypes.h>
#include <string.h>

#include "base/allocations.h"
#include "base/error.h"
#include "base/memory_stream.h"
#include "base/util.h"
#include "genome/variant_header.h"
#include "genome/variant_name.h"

typedef struct {
    clift_format_request request;
    clift_variant_file *file;
    clift_variant_visitor *visit;
    void *context;

    clift_allocations memory;
    clift_text_row header;   /* its text is null if there is none */
    clift_counting counting; /* of starts, as the first row shows it */
    int needed_columns;      /* 0 before the first variant */
    bool has_variants;
    kstring_t name, alternatives; /* copies to cut up */
    clift_memory_stream kept;
} table_reader;

bool clift_is_unlisted_allele(const char *allele)
{
    return strcmp(allele, "<NON_REF>") == 0 || strcmp(allele, "<*>") == 0;
}

static clift_status visit_each_alternative(table_reader *state, clift_variant_record record,
                                           clift_error *err)
{
    clift_status status = CLIFT_OK;

    if (clift_is_unlisted_allele(record.alleles[1])) {
        state->file->reference_blocks++;
        return CLIFT_OK;
    }
    state->has_variants = true;
    if (kputs(record.alleles[1], ks_clear(&state->alternatives)) < 0)
        return clift_out_of_memory(err);
    for (char *rest = state->alternatives.s; !status && rest;) {
        record.alleles[1] = strsep(&rest, ",");
        status = state->visit(&record, state->context, err);
    }
    return status;
}

static clift_status check_columns(const table_reader *state, const clift_text_row *row,
                                  clift_error *err)
{
    const clift_variant_layout *layout = &state->file->format.layout;
    const bool ends_in_empty_cell = strchr("\t,;\"", row->text[strlen(row->text) - 1]);
    if (layout->columns && row->count > layout->columns)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%d columns, but the layout %s has %d; remove the others, or name chr, "
                          "pos, allele1 and allele2 in a header or in `columns`",
                          row->count, layout->name, layout->columns);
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
    const clift_variant_layout *layout = &state->file->format.layout;
    const clift_counting shown = clift_span_counting(layout, row);
    /* An insertion without an anchor base has the same start whether counting from 0 or from 1. */
    if (strcmp(clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE1), "-") == 0)
        return CLIFT_OK;
    if (!state->counting)
        state->counting = shown ? shown : CLIFT_FROM_ZERO;
    if (shown && shown != state->counting)
        return clift_fail(err, CLIFT_EFORMAT,
                          "this start and end count from %d, but earlier ones were read as "
                          "counting from %d; in `columns`, give the start as pos if it counts from "
                          "1, or as start if from 0",
                          shown == CLIFT_FROM_ONE, shown != CLIFT_FROM_ONE);
    *first = state->counting == CLIFT_FROM_ONE;
    return CLIFT_OK;
}

static clift_status read_position(table_reader *state, const clift_text_row *row,
                                  clift_variant_record *record, clift_error *err)
{
    const clift_variant_layout *layout = &state->file->format.layout;
    const int column = layout->at[CLIFT_COLUMN_POSITION];
    clift_status status = clift_text_row_whole(row, column, &record->position, err);

    record->has_position = !status;
    /* Association studies list variants that they could not place. In a schema it is a mistake. */
    if (status && !layout->name && clift_is_missing_value(row->fields[column]))
        return CLIFT_OK;
    if (status)
        return clift_wrap(err, status, "every variant needs a position");
    if (record->position < 0)
        return clift_fail(err, CLIFT_EFORMAT, "the position is negative: %" PRId64,
                          record->position);
    int first = !layout->from_zero;
    if (layout->from_zero && state->request.schema == CLIFT_SCHEMA_AUTO &&
        !state->request.columns.from_zero)
        status = follow_span(state, row, &first, err);
    record->position -= first;
    return status;
}

static clift_status read_kept(table_reader *state, const clift_text_row *row,
                              clift_variant_record *record, clift_error *err)
{
    const clift_kept_columns *kept = &state->file->format.kept;

    record->kept = "";
    if (!state->request.keep)
        return CLIFT_OK;
    FILE *cells = clift_memory_stream_begin(&state->kept);
    if (!cells)
        return clift_out_of_memory(err);
    const clift_status status = clift_kept_columns_write(kept, row, cells, err);
    fputc('\0', cells);
    if (!clift_memory_stream_end(&state->kept))
        return clift_out_of_memory(err);
    record->kept = state->kept.bytes;
    return status;
}

static clift_status read_fields(table_reader *state, const clift_text_row *row, clift_error *err)
{
    const clift_variant_layout *layout = &state->file->format.layout;
    clift_variant_record record = {
        .line = row->line,
        .text = row->text,
        .contig = clift_layout_field(layout, row, CLIFT_COLUMN_CONTIG),
        .alleles = {clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE1),
                    clift_layout_field(layout, row, CLIFT_COLUMN_ALLELE2)},
        .id = clift_layout_field(layout, row, CLIFT_COLUMN_ID),
        .end = clift_layout_field(layout, row, CLIFT_COLUMN_END),
        .effect_allele = clift_layout_field(layout, row, CLIFT_COLUMN_EFFECT_ALLELE),
    };
    clift_status status;

    if ((status = check_columns(state, row, err)) ||
        (status = read_position(state, row, &record, err)) ||
        (status = read_kept(state, row, &record, err)))
        return status;
    return visit_each_alternative(state, record, err);
}

static clift_status read_variant(table_reader *state, const clift_text_row *row, clift_error *err)
{
    const int names = state->file->format.layout.at[CLIFT_COLUMN_VARIANT];
    if (names == CLIFT_NO_COLUMN)
        return read_fields(state, row, err);
    if (kputs(row->fields[names], ks_clear(&state->name)) < 0)
        return clift_out_of_memory(err);
    clift_text_row extended = *row;
    clift_split_name(state->name.s, &extended);
    return read_fields(state, &extended, err);
}

static clift_status begin_variants(table_reader *state, const clift_text_row *row, clift_error *err)
{
    clift_variant_format *format = &state->file->format;
    int last = 0;

    if (state->file->is_bcf && state->request.keep)
        return clift_fail(err, CLIFT_EINVAL,
                          "`keep` copies columns of text, so convert the BCF with bcftools view");
    if (state->file->is_bcf)
        state->request.schema = CLIFT_SCHEMA_AUTO;
    const clift_status status =
        clift_choose_format(&state->request, state->header, row, format, err);
    for (clift_column_role role = 0; role <= CLIFT_COLUMN_VARIANT; role++)
        if (role != CLIFT_COLUMN_END && role != CLIFT_COLUMN_ID &&
            format->layout.at[role] < CLIFT_NAME_CONTIG)
            last = CLIFT_MAX(last, format->layout.at[role]);
    /* One more, if the first row has it, shows a last column that was cut short. */
    state->needed_columns = last + 1 + (row->count > last + 1);
    return status;
}

static clift_status keep_header(table_reader *state, const clift_text_row *row, clift_error *err)
{
    state->header.count = row->count;
    state->header.text = clift_allocate_text(&state->memory, "%s", row->text);
    for (int column = 0; column < row->count; column++)
        state->header.fields[column] =
            clift_allocate_text(&state->memory, "%s", row->fields[column]);
    return state->memory.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    table_reader *state = context;
    const char *header = state->header.text;

    if (header && strcmp(row->text, header) == 0)
        return CLIFT_OK; /* of a concatenated file */
    if (state->needed_columns)
        return read_variant(state, row, err);
    if (!clift_is_whole_header(&state->request, &state->header) &&
        (clift_is_whole_header(&state->request, row) || (!header && clift_is_unknown_header(row))))
        return keep_header(state, row, err);
    const clift_status status = begin_variants(state, row, err);
    return status ? status : read_variant(state, row, err);
}

clift_status clift_variant_file_read(const char *path, const clift_format_request *request,
                                     const clift_observer *observer, clift_variant_file *file,
                                     clift_variant_visitor *visit, void *context, clift_error *err)
{
    table_reader state = {.request = *request, .file = file, .visit = visit, .context = context};
    clift_status status =
        clift_variant_bcf_read(path, observer, &file->is_bcf, read_row, &state, err);

    if (!status && !file->is_bcf)
        status = clift_text_table_read_watched(path, observer, "reading variants", read_row, &state,
                                               err);
    if (!status && !state.has_variants)
        status = clift_fail(err, CLIFT_EFORMAT, "the file has no variants");
    if (state.counting == CLIFT_FROM_ONE)
        file->format.layout.from_zero = false;
    clift_allocations_release(&state.memory);
    clift_memory_stream_close(&state.kept);
    ks_free(&state.name);
    ks_free(&state.alternatives);
    return status;
}
