#include "tools/report/content.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

json_t *clift_report_items(const clift_report *report)
{
    return json_object_get(report->content, "items");
}

const json_t *clift_report_setting(const clift_report *report, const char *key)
{
    return json_object_get(json_object_get(report->run, "settings"), key);
}

const char *clift_report_file(const clift_report *report, const char *suffix, size_t index)
{
    const json_t *files = json_object_get(report->run, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_string_value(json_array_get(files, i));
        if (name && strlen(name) >= strlen(suffix) &&
            !strcmp(name + strlen(name) - strlen(suffix), suffix) && index-- == 0)
            return name;
    }
    return NULL;
}

clift_status clift_put(json_t *object, const char *key, json_t *value, clift_error *err)
{
    return json_object_set_new(object, key, value) ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_append(json_t *object, const char *key, json_t *value, clift_error *err)
{
    if (!json_object_get(object, key)) /* if this fails, so does the appending */
        json_object_set_new(object, key, json_array());
    return json_array_append_new(json_object_get(object, key), value) ? clift_out_of_memory(err)
                                                                      : CLIFT_OK;
}

int64_t clift_member_position(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *clift_number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void clift_drop_weakest(json_t *objects, const char *pinned)
{
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        const json_t *value = json_object_get(object, "strength");
        const double strength = json_is_number(value) ? json_number_value(value) : -INFINITY;
        if (strength <= least &&
            (!pinned || strcmp(clift_json_member_text(object, "name"), pinned) != 0)) {
            least = strength;
            weakest = i;
        }
    }
    json_array_remove(objects, weakest);
}

clift_status clift_add_head(json_t *item, const char *name, json_t **head, clift_error *err)
{
    *head = json_pack("{so}", "name", clift_json_text(name));
    return clift_append(item, "heads", *head, err);
}

clift_status clift_fill_items(const clift_report *report, const char *name, const char *head,
                              clift_row_copier *copy, clift_error *err)
{
    const json_t *items = clift_report_items(report);
    clift_h5_input *file;
    clift_status status = clift_h5_input_open_in(report->folder, name, &file, err);

    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i), *object = item;
        if (!head || !(status = clift_add_head(item, head, &object, err)))
            status = copy(object, (clift_item_source){report, item, file}, err);
    }
    clift_h5_input_close(file);
    return status;
}

clift_status clift_put_cells(json_t *item, const clift_text_table *table, const clift_text_row *row,
                             clift_error *err)
{
    const char *const *names = clift_text_table_header(table)->fields;
    json_t *cells = json_object();
    clift_status status = clift_put(item, "cells", cells, err);
    for (int column = 0; !status && column < row->count; column++)
        status = clift_put(cells, names[column], clift_json_text(row->fields[column]), err);
    return status;
}

double clift_cell_number(const char *cell)
{
    double value;
    return clift_parse_number(cell, &value) ? value : NAN;
}

clift_status clift_put_row(json_t *object, const char *key, clift_h5_input *file,
                           const char *dataset, size_t row, clift_error *err)
{
    clift_numbers read = {0};
    clift_status status = clift_read_numbers(file, dataset, row, &read, err);
    if (!status)
        status = clift_put(object, key, clift_as_floats(&read), err);
    free(read.values);
    return status;
}
