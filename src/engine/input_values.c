#include "engine/input_values.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/npy.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/util.h"

typedef struct {
    clift_input_values *table;
    const char **fields; /* of the row; those past a name and the values are only counted */
    size_t count;
    size_t header_count;
    bool header_has_corner; /* an empty first cell, above the rows' names */
    bool is_numbered;       /* the first row is 0, 1, 2 and so on, as pandas heads columns */
    bool has_fractions;
} text_reader;

static bool is_number(const char *text)
{
    return clift_parse_number(text, &(double){0});
}

static bool is_word(const char *text)
{
    return !is_number(text) && !clift_is_missing_value(text);
}

static clift_status gather_fields(text_reader *r, const clift_text_row *first, clift_error *err)
{
    clift_text_row row = *first;
    clift_status status = CLIFT_OK;

    for (size_t before = 0; !status; before += CLIFT_TEXT_COLUMNS) {
        for (size_t i = 0; i < CLIFT_TEXT_COLUMNS && before + i <= r->table->input->size; i++)
            r->fields[before + i] = row.fields[i];
        r->count = row.count ? before + row.count : r->count;
        if (!*row.rest)
            break;
        status = clift_text_row_continue(&row, err);
    }
    return status;
}

static size_t fields_kept(const text_reader *r)
{
    return CLIFT_MIN(r->count, r->table->input->size + 1);
}

static bool counts_from_zero(const text_reader *r, size_t first)
{
    bool counts = r->count == first + r->table->input->size;
    for (size_t i = first; counts && i < r->count; i++)
        counts = strcmp(r->fields[i], clift_named("%zu", i - first).text) == 0;
    return counts;
}

static bool is_header(const text_reader *r)
{
    const bool has_corner = !*r->fields[0];
    bool all_words = true;
    for (size_t i = has_corner; i < fields_kept(r); i++)
        all_words &= is_word(r->fields[i]);
    return all_words || (has_corner && counts_from_zero(r, 1));
}

/* Numbers are names only if the header says so: by an empty first cell, or as R does, by none. */
static bool starts_with_name(const text_reader *r)
{
    const size_t width = r->table->input->size;
    return r->header_has_corner || (r->count > 1 && is_word(r->fields[0])) ||
           (r->count == width + 1 && r->header_count == width);
}

static clift_status read_values(text_reader *r, clift_error *err)
{
    clift_input_values *table = r->table;
    const size_t width = table->input->size, first = table->has_row_names;
    float *values = table->values + CLIFT_MIN(table->rows_found, table->rows) * width;

    if (r->count != first + width)
        return clift_fail(err, CLIFT_EFORMAT, "found %zu value%s%s, but the input %s takes %zu",
                          r->count - first, r->count - first == 1 ? "" : "s",
                          first ? " after the row's name" : "", table->input->name, width);
    for (size_t i = 0; i < width; i++) {
        const char *text = r->fields[first + i];
        double number;
        if (!clift_parse_number(text, &number) || !isfinite(values[i] = (float)number))
            return clift_fail(err, CLIFT_EFORMAT,
                              "column %zu has \"%.40s\" where a finite number is needed",
                              first + i + 1, text);
        r->has_fractions |= strchr(text, '.') != NULL;
    }
    table->rows_found++;
    return CLIFT_OK;
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    text_reader *r = context;
    clift_input_values *table = r->table;
    const clift_status status = gather_fields(r, row, err);

    if (status)
        return status;
    if (!table->rows_found && !table->has_header && (table->has_header = is_header(r))) {
        r->header_count = r->count;
        r->header_has_corner = !*r->fields[0];
        return CLIFT_OK;
    }
    if (!table->rows_found) {
        table->has_row_names = starts_with_name(r);
        r->is_numbered = !table->has_header && counts_from_zero(r, table->has_row_names);
    }
    return read_values(r, err);
}

static void drop_numbered_header(clift_input_values *table)
{
    const size_t width = table->input->size;
    memmove(table->values, table->values + width, table->rows * width * sizeof(float));
    table->has_header = true;
    table->rows_found--;
}

static clift_status read_text(const char *path, const clift_observer *observer,
                              clift_input_values *table, clift_error *err)
{
    text_reader r = {table, .fields = calloc(table->input->size + 1, sizeof *r.fields)};
    const clift_status status =
        r.fields
            ? clift_text_table_read_watched(path, observer, "reading the input", read_row, &r, err)
            : clift_out_of_memory(err);

    /* A row of 0, 1, 2 may be data. It is a header if it is spare, and unlike the others. */
    if (!status && r.is_numbered && r.has_fractions && table->input->size > 1 &&
        table->rows_found == table->rows + 1)
        drop_numbered_header(table);
    free(r.fields);
    return status;
}

/* A row has the input's own shape, or is flat. */
static bool has_shape_of(const clift_npy *npy, const clift_tensor_info *input)
{
    bool same = npy->rank == 1 + input->rank;
    for (int axis = 0; same && axis < input->rank; axis++)
        same = npy->shape[1 + axis] == (size_t)input->shape[axis];
    return same || (npy->rank == 2 && npy->shape[1] == input->size) ||
           (npy->rank == 1 && input->size == 1);
}

static clift_status refuse_shape(const clift_npy *npy, const clift_input_values *table,
                                 clift_error *err)
{
    clift_error_set(err, "the array has the shape (");
    for (int axis = 0; axis < npy->rank; axis++)
        clift_error_append(err, axis ? ", %zu" : "%zu", npy->shape[axis]);
    clift_error_append(err, "), but the input %s takes (%zu", table->input->name, table->rows);
    for (int axis = 0; axis < table->input->rank; axis++)
        clift_error_append(err, ", %d", table->input->shape[axis]);
    clift_error_append(err, ")");
    return CLIFT_EFORMAT;
}

static clift_status read_array(const clift_npy *npy, clift_input_values *table, clift_error *err)
{
    if (!has_shape_of(npy, table->input))
        return refuse_shape(npy, table, err);
    if ((table->rows_found = npy->shape[0]) != table->rows)
        return CLIFT_OK;
    const clift_status status = clift_npy_read(npy, table->values, err);
    for (size_t i = 0; !status && i < npy->count; i++)
        if (!isfinite(table->values[i]))
            return clift_fail(err, CLIFT_EFORMAT,
                              "row %zu, from 0, has %g where a finite number is needed",
                              i / table->input->size, table->values[i]);
    return status;
}

static clift_status read_npy(const char *path, clift_input_values *table, clift_error *err)
{
    clift_npy npy;
    clift_status status = clift_npy_open(path, &npy, err);
    if (!status)
        status = read_array(&npy, table, err);
    clift_file_close(&npy.file);
    return status;
}

clift_status clift_read_input_values(const char *path, const clift_observer *observer,
                                     clift_input_values *table, clift_error *err)
{
    clift_status status = fnmatch("*.np[yz]", path, FNM_CASEFOLD) == 0
                              ? read_npy(path, table, err)
                              : read_text(path, observer, table, err);

    for (size_t row = 0; !status && table->rows_found == table->rows && row < table->rows; row++)
        if ((status = clift_check_input_values(table->input, table->limits,
                                               table->values + row * table->input->size, err)))
            clift_error_prefix(err, "row %zu, from 0", row);
    return status;
}
