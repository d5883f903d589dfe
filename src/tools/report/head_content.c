#include "tools/report/head_content.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "tools/report/tiles.h"

/* A head's scores take about 45 kB for each item of 2,114 bases. */
enum { MOST_HEADS = 16, MOST_HEADS_IN_LANE = 2, MOST_OUTPUT_VALUES = 1 << 16 };

size_t clift_most_heads(const clift_report *report)
{
    return report->is_lane ? MOST_HEADS_IN_LANE : MOST_HEADS;
}

clift_name_buffer clift_report_head_name(const clift_head_files *files, size_t index,
                                         const char *file)
{
    const char *name = json_string_value(json_array_get(files->names, index));
    return name ? clift_named("%s", name)
                : clift_named("%.*s", (int)(strlen(file) - strlen(files->suffix)), file);
}

clift_status clift_put_strength(json_t *head, clift_item_source source, const char *dataset,
                                const char *factors, clift_error *err)
{
    const clift_measure measure = {dataset, factors, .of = clift_total_magnitude};
    double strength;
    const clift_status status =
        clift_measure_tiles(source.file, &measure, clift_tiles_of(source.item), &strength, err);
    return status ? status : clift_put(head, "strength", clift_number_or_null(strength), err);
}

clift_status clift_add_scored_heads(const clift_report *report, const clift_head_files *files,
                                    clift_error *err)
{
    const json_t *items = clift_report_items(report);
    const clift_observer *observer = &report->options->observer;
    const size_t most = clift_most_heads(report);
    clift_status status = CLIFT_OK;
    size_t count = 0;

    for (const char *file; !status && (file = clift_report_file(report, files->suffix, count));
         count++) {
        if (!(status =
                  clift_log_progress(observer, "reading the heads", count,
                                     CLIFT_MAX(json_array_size(files->names), count + 1), err)))
            status = clift_fill_items(report, file, clift_report_head_name(files, count, file).text,
                                      files->copy, err);
        for (size_t i = 0; count >= most && i < json_array_size(items); i++)
            clift_drop_weakest(json_object_get(json_array_get(items, i), "heads"), files->pinned);
    }
    if (status || count <= most)
        return status;
    if (!report->is_lane)
        clift_log(observer, CLIFT_NOTE, "of the run's %zu heads, each row shows its %zu strongest",
                  count, most);
    return clift_put(report->content, "headCount", json_integer((json_int_t)count), err);
}

static clift_status add_output(const clift_report *report, clift_h5_input *file, const char *name,
                               const char *ending, clift_error *err)
{
    const json_t *items = clift_report_items(report);
    clift_extent extent;
    const char *dataset = clift_allocate_text(report->memory, "outputs/%s%s", name, ending);
    clift_status status =
        dataset ? clift_h5_input_extent(file, dataset, &extent, err) : clift_out_of_memory(err);
    if (!status && extent.row_values > MOST_OUTPUT_VALUES)
        clift_log(&report->options->observer, CLIFT_WARNING,
                  "%s is left out: a row of %zu values is too much to draw", dataset,
                  extent.row_values);
    else
        for (size_t i = 0; !status && i < json_array_size(items); i++) {
            json_t *item = json_array_get(items, i), *head;
            if (!(status = clift_add_head(item, name, &head, err)))
                status = clift_put_row(head, "output", file, dataset, clift_json_count(item, "row"),
                                       err);
        }
    return status;
}

clift_status clift_add_output_heads(const clift_report *report, clift_h5_input *file,
                                    const char *ending, clift_error *err)
{
    clift_status status = CLIFT_OK;
    char *name;
    for (size_t i = 0;
         !status && !(status = clift_h5_input_member(file, "outputs", i, &name, err)) && name;
         i++) {
        status = add_output(report, file, name, ending, err);
        free(name);
    }
    return status;
}

clift_status clift_put_class_names(const clift_report *report, clift_h5_input *file, json_t **names,
                                   clift_error *err)
{
    clift_extent extent;
    char **read = NULL;
    bool holds;
    clift_status status;

    if ((status = clift_put(report->content, "classNames", *names = json_array(), err)) ||
        (status = clift_h5_input_holds(file, "class_names", &holds, err)) || !holds ||
        (status = clift_h5_input_extent(file, "class_names", &extent, err)))
        return status;
    status = clift_h5_input_strings(file, "class_names", extent.rows, &read, err);
    for (size_t i = 0; !status && i < extent.rows; i++)
        if (json_array_append_new(*names, clift_json_text(read[i])))
            status = clift_out_of_memory(err);
    free((void *)read);
    return status;
}
