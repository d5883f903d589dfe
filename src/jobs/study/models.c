#include "jobs/study/models.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/safe_name.h"
#include "base/text_table.h"
#include "jobs/study/tables.h"
#include "run/record.h"
#include "run/workspace.h"

/* The study's own files, and the columns that come before the models' in its matrix. */
#define RESERVED_NAMES                                                               \
    "@(" CLIFT_STUDY_TABLES "|" CLIFT_RECORD "|" CLIFT_EXPLAINED "|" CLIFT_WORKSPACE \
    "*|*" CLIFT_INTERIM_SUFFIX "|report.html|chr|pos|allele[12]|variant_id)"

typedef enum { NAME, MODEL, PEAKS, INPUT_DATA, CONTROL, IGNORED } column_role;

static const char *const HEADINGS[IGNORED] = {"name", "model", "peaks", "input[-_ ]data",
                                              "control?(s)?([-_. ])?(+([0-9])|plus|minus)"};

typedef struct {
    const char *path;
    const clift_observer *observer;
    clift_study_models *models;
    column_role roles[CLIFT_TEXT_COLUMNS];
    int columns; /* 0 before the header */
} table_reader;

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

clift_status clift_check_model_name(const char *name, clift_error *err)
{
    if (!*name)
        return clift_fail(err, CLIFT_EINVAL, "a model has no name");
    if (strcmp(clift_safe_name("", name, "").text, name) != 0)
        return clift_fail(err, CLIFT_EINVAL,
                          "\"%.200s\" cannot name a model's folder: a name is at most 200 bytes of "
                          "UTF-8, with no slash, control character or leading dot",
                          name);
    if (matches(RESERVED_NAMES, name))
        return clift_fail(err, CLIFT_EINVAL,
                          "a model cannot be called %s, as a file or a column of the study is",
                          name);
    return CLIFT_OK;
}

/* Finds the model of that name, or adds it. */
static clift_status find_model(clift_study_models *models, const char *name, int64_t line,
                               clift_study_model **out, clift_error *err)
{
    if (clift_check_model_name(name, err))
        return CLIFT_EINVAL;
    for (size_t i = 0; i < models->count; i++) {
        *out = &models->items[i];
        if (strcmp((*out)->name, name) == 0)
            return CLIFT_OK;
        if (strcasecmp((*out)->name, name) == 0) /* some file systems ignore case */
            return clift_fail(err, CLIFT_EINVAL,
                              "the names %s and %s differ only in case; give folds the same name, "
                              "and other models different ones",
                              (*out)->name, name);
    }
    if (!(name = clift_allocate_text(&models->memory, "%s", name)) ||
        !CLIFT_GROW(models->items, models->count))
        return clift_out_of_memory(err);
    *out = &models->items[models->count++];
    **out = (clift_study_model){name, .line = line};
    return CLIFT_OK;
}

static clift_status add_fold(clift_study_model *model, const char *path, clift_error *err)
{
    if (!path || !*path)
        return clift_fail(err, CLIFT_EINVAL, "%s has no path of a model", model->name);
    if (!CLIFT_GROW(model->paths, model->path_count))
        return clift_out_of_memory(err);
    model->paths[model->path_count++] = path;
    return CLIFT_OK;
}

/* The place among the controls that a heading claims; -1 if it claims none. */
static long claimed_place(const char *heading)
{
    if (matches("*@(plus|minus)", heading))
        return matches("*minus", heading);
    const char *digits = strpbrk(heading, "0123456789");
    return digits ? strtol(digits, NULL, 10) : -1;
}

static clift_status read_header(table_reader *table, const clift_text_row *row, clift_error *err)
{
    int counts[IGNORED + 1] = {0};
    clift_error ignored = {""};
    long last_place = -1;

    for (table->columns = 0; table->columns < row->count; table->columns++) {
        const char *heading = row->fields[table->columns];
        column_role role = NAME;
        while (role < IGNORED && !matches(HEADINGS[role], heading))
            role++;
        table->roles[table->columns] = role;
        if (counts[role]++ && role < CONTROL)
            return clift_fail(err, CLIFT_EFORMAT, "two columns are called %s", heading);
        if (role == CONTROL && claimed_place(heading) < last_place)
            return clift_fail(err, CLIFT_EFORMAT,
                              "the column %s is out of order; a model takes its controls from left "
                              "to right, so put plus before minus, and numbers in rising order",
                              heading);
        if (role == CONTROL)
            last_place = claimed_place(heading);
        if (role == IGNORED)
            clift_error_append(&ignored, "%s\"%.40s\"", counts[role] > 1 ? ", " : "", heading);
    }
    if (!counts[NAME] || !counts[MODEL])
        return clift_fail(err, CLIFT_EFORMAT,
                          "expected a header with the columns name and model, but found \"%.200s\"",
                          row->text);
    if (counts[IGNORED])
        clift_log(
            table->observer, CLIFT_NOTE,
            "%s: ignoring %s; the columns read are name, model, peaks, control and input_data",
            table->path, ignored.message);
    return CLIFT_OK;
}

/* A relative path may start from the current folder or from the table's, but may not be ambiguous.
 */
static clift_status locate(const table_reader *table, const char *cell, const char **out,
                           clift_error *err)
{
    const char *slash = strrchr(table->path, '/');
    const int folder = slash && *cell != '/' ? (int)(slash + 1 - table->path) : 0;
    const clift_path beside = clift_path_of("%.*s%s", folder, table->path, cell);
    bool is_here, is_beside, is_same;
    clift_status status;

    if ((status = clift_path_find(cell, &is_here, err)) ||
        (status = clift_path_find(beside.text, &is_beside, err)) ||
        (status = clift_paths_match(cell, beside.text, &is_same, err)))
        return status;
    if (!is_here && !is_beside)
        return clift_fail(err, CLIFT_EIO, "%s: %s", cell, strerror(ENOENT));
    if (is_here && is_beside && !is_same)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s is both in the current folder and beside the table; give its "
                          "absolute path",
                          cell);
    *out = clift_allocate_text(&table->models->memory, "%s", is_here ? cell : beside.text);
    return *out ? CLIFT_OK : clift_out_of_memory(err);
}

/* The cell lists tracks, with commas between them. */
static clift_status add_controls(const table_reader *table, const char *cell,
                                 clift_study_model *row, clift_error *err)
{
    char *rest = clift_allocate_text(&table->models->memory, "%s", cell);
    clift_status status = rest ? CLIFT_OK : clift_out_of_memory(err);

    while (!status && *rest) {
        const char *path = clift_text_cut_field(&rest, ',');
        if (!path || !*path)
            return clift_fail(err, CLIFT_EFORMAT, "\"%.200s\" is not a list of tracks", cell);
        if (!CLIFT_GROW(row->controls, row->control_count))
            return clift_out_of_memory(err);
        clift_control *control = &row->controls[row->control_count++];
        *control = (clift_control){0};
        status = locate(table, path, &control->path, err);
    }
    return status;
}

static bool settle(const char **held, const char *given)
{
    if (!*held)
        *held = given;
    return !given || strcmp(*held, given) == 0;
}

/* A later fold's row may repeat these cells, or leave them empty. */
static clift_status adopt_inputs(clift_study_model *model, clift_study_model *row, clift_error *err)
{
    bool agrees = settle(&model->peaks, row->peaks) && settle(&model->input_data, row->input_data);

    if (!model->controls) {
        model->controls = row->controls;
        model->control_count = row->control_count;
        row->controls = NULL;
    }
    agrees &= !row->controls || row->control_count == model->control_count;
    for (size_t i = 0; agrees && row->controls && i < row->control_count; i++)
        agrees = settle(&model->controls[i].path, row->controls[i].path);
    if (agrees)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "the rows called %s are folds of one model, but their peaks or controls "
                      "differ; if they are not folds, give them different names",
                      model->name);
}

static clift_status read_model(const table_reader *table, const clift_text_row *row,
                               clift_error *err)
{
    const char *cells[CONTROL] = {""};
    clift_study_model own = {0}, *model;
    clift_status status = CLIFT_OK;

    for (int column = 0; !status && column < row->count; column++) {
        const column_role role = table->roles[column];
        const char *cell = row->fields[column];
        if (role == NAME)
            cells[NAME] = cell;
        else if (role != IGNORED && !clift_is_missing_value(cell))
            status = role == CONTROL ? add_controls(table, cell, &own, err)
                                     : locate(table, cell, &cells[role], err);
    }
    own.peaks = cells[PEAKS];
    own.input_data = cells[INPUT_DATA];
    if (!status && !(status = find_model(table->models, cells[NAME], row->line, &model, err)) &&
        !(status = add_fold(model, cells[MODEL], err)))
        status = adopt_inputs(model, &own, err);
    free(own.controls);
    return status;
}

static clift_status read_row(const clift_text_row *row, void *context, clift_error *err)
{
    table_reader *table = context;
    clift_text_row comment;

    if (!table->columns) {
        /* The header may start with #. */
        const bool is_in_comment = clift_text_row_heading(row, &comment) && comment.count > 1 &&
                                   matches("@(name|model)", comment.fields[0]) &&
                                   !matches("@(name|model)", row->fields[0]);
        comment.text = row->text;
        const clift_status status = read_header(table, is_in_comment ? &comment : row, err);
        if (status || !is_in_comment)
            return status;
    }
    if (row->count > table->columns)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%d columns, but the header has %d; put quotes around a cell that holds "
                          "the separator",
                          row->count, table->columns);
    return read_model(table, row, err);
}

clift_status clift_study_models_read(const clift_study_options *study,
                                     const clift_observer *observer, clift_study_models *models,
                                     clift_error *err)
{
    table_reader table = {study->table, observer, .models = models};
    clift_status status = CLIFT_OK;

    for (size_t i = 0; !status && i < study->model_count; i++) {
        const clift_named_model given = study->models[i];
        clift_study_model *model;
        if (!(status = find_model(models, given.name ? given.name : "", 0, &model, err)))
            status = add_fold(model, given.path, err);
    }
    if (!status && table.path &&
        (status = clift_text_table_read(table.path, read_row, &table, err)))
        return clift_wrap(err, status, "%s", table.path);
    if (!status && !models->count)
        return clift_fail(err, CLIFT_EINVAL, "%s lists no model",
                          table.path ? table.path : "the study");
    return status;
}

void clift_study_models_release(clift_study_models *models)
{
    for (size_t i = 0; i < models->count; i++) {
        free(models->items[i].paths);
        free(models->items[i].controls);
    }
    free(models->items);
    clift_allocations_release(&models->memory);
}
