/* variant_scores.by_model.tsv. Models differ in their columns if only some have peaks, or if they
 * have other outputs. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "jobs/study/tables.h"
#include "store/score_table.h"

typedef struct {
    const clift_join *join;
    json_t *headings; /* of the joined table, after `model` */
    FILE *file;
} joined_table;

/* Starts at `first` and wraps around, since a heading usually follows the one before it.
 * @return the number of headings if it is absent. */
static size_t find_heading(const json_t *headings, const char *heading, size_t first)
{
    const size_t count = json_array_size(headings);
    for (size_t i = first; i < first + count; i++)
        if (strcmp(json_string_value(json_array_get(headings, i % count)), heading) == 0)
            return i % count;
    return count;
}

/* A new heading goes after the one that it follows in this model's table. */
static clift_status add_headings(joined_table *joined, const char *name, clift_score_table *table,
                                 clift_error *err)
{
    (void)name;
    for (size_t column = 0, next = 0; column < table->columns; column++) {
        const size_t place = find_heading(joined->headings, table->headings[column], next);
        if (place < json_array_size(joined->headings))
            next = place + 1;
        else if (json_array_insert_new(joined->headings, next++,
                                       clift_json_text(table->headings[column])))
            return clift_out_of_memory(err);
    }
    return CLIFT_OK;
}

static clift_status copy_rows(joined_table *joined, const char *name, clift_score_table *table,
                              clift_error *err)
{
    const size_t count = json_array_size(joined->headings);
    const char ***sources =
        calloc(count + 1, sizeof *sources); /* null for a column that it lacks */
    clift_status status = sources ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t column = 0, place = 0; !status && column < table->columns; column++) {
        place = find_heading(joined->headings, table->headings[column], place);
        sources[place] = &table->cells[column];
    }
    while (!status && !(status = clift_score_table_next(table, err)) && table->has_row) {
        clift_write_text_cell(name, joined->file);
        for (size_t column = 0; column < count; column++)
            clift_write_next_value(sources[column] ? *sources[column] : "NA", joined->file);
        fputc('\n', joined->file);
    }
    free(sources);
    return status ? status : clift_folder_check(joined->join->output, err);
}

static clift_status visit_models(joined_table *joined,
                                 clift_status (*visit)(joined_table *, const char *,
                                                       clift_score_table *, clift_error *),
                                 clift_error *err)
{
    const clift_join *join = joined->join;
    const size_t models = json_array_size(join->names);
    clift_status status = CLIFT_OK;

    for (size_t model = 0; !status && model < models; model++) {
        const char *name = clift_joined_name(join, model);
        clift_score_table table = {0};
        if (!(status =
                  clift_log_progress(join->observer, "joining the tables", model, models, err)) &&
            !(status = clift_score_table_open(&table, clift_path_in(join->folder, name).text,
                                              CLIFT_VARIANT_SCORES, err)))
            status = visit(joined, name, &table, err);
        clift_score_table_close(&table);
    }
    return status;
}

clift_status clift_write_by_model(const clift_join *join, clift_error *err)
{
    joined_table joined = {join, .headings = json_array()};
    clift_status status;

    if (!(status = visit_models(&joined, add_headings, err)) &&
        !(status = clift_folder_stream(join->output, CLIFT_BY_MODEL, &joined.file, err))) {
        fputs("model", joined.file);
        clift_write_headings(joined.headings, joined.file);
        fputc('\n', joined.file);
        status = visit_models(&joined, copy_rows, err);
    }
    json_decref(joined.headings);
    return status;
}
