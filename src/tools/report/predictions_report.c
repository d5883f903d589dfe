/* The report of predict. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "tools/report/region_ranking.h"

enum { MOST_OUTPUT_VALUES = 1 << 16 };

typedef struct {
    clift_h5_input *file;
    const char *dataset;
    bool is_logcounts;
    size_t count;
    float *values;
} ranking_output;

/* The expected counts of all tracks, or else the output's largest value. */
static clift_status measure(void *context, size_t row, double *strength, clift_error *err)
{
    const ranking_output *output = context;
    const clift_status status =
        clift_h5_input_floats(output->file, output->dataset, row, 1, output->values, err);
    *strength = output->is_logcounts ? 0 : -INFINITY;
    for (size_t i = 0; !status && i < output->count; i++) {
        const double value = output->values[i];
        *strength = output->is_logcounts ? *strength + exp(value) : fmax(*strength, value);
    }
    return status;
}

static clift_status choose(const clift_report *report, ranking_output output, clift_error *err)
{
    clift_extent extent;
    clift_status status = clift_h5_input_extent(output.file, output.dataset, &extent, err);
    if (status)
        return status;
    output.count = extent.row_values;
    if (!(output.values = calloc(output.count + 1, sizeof(float))))
        return clift_out_of_memory(err);
    status =
        clift_choose_windows(report, output.file, (clift_region_ranking){measure, &output}, err);
    free(output.values);
    return status;
}

static clift_status gather_profiles(const clift_report *report, clift_h5_input *file,
                                    clift_error *err)
{
    if (report->options->rank_by)
        return clift_fail(err, CLIFT_EINVAL,
                          "predicted profiles are ranked by their counts; leave out `rank_by`");
    clift_status status = choose(
        report, (ranking_output){.file = file, .dataset = "logcounts", .is_logcounts = true}, err);
    const json_t *items = json_object_get(report->content, "items");
    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        status = clift_put_prediction(item, file, clift_json_count(item, "row"), err);
    }
    return status;
}

static clift_status choose_by_output(const clift_report *report, clift_h5_input *file,
                                     const char *name, clift_error *err)
{
    char *dataset = clift_join_path("outputs", name);
    clift_status status =
        dataset ? choose(report, (ranking_output){.file = file, .dataset = dataset}, err)
                : clift_out_of_memory(err);
    free(dataset);
    return status ? status : clift_put(report->content, "rankedBy", clift_json_text(name), err);
}

static clift_status add_output(const clift_report *report, clift_h5_input *file, const char *name,
                               clift_error *err)
{
    const json_t *items = json_object_get(report->content, "items");
    clift_extent extent;
    char *dataset = clift_join_path("outputs", name);
    clift_status status =
        dataset ? clift_h5_input_extent(file, dataset, &extent, err) : clift_out_of_memory(err);
    if (!status && extent.row_values > MOST_OUTPUT_VALUES)
        clift_log(&report->options->observer, CLIFT_WARNING,
                  "%s is left out: a row of %zu values is too much to draw", dataset,
                  extent.row_values);
    else
        for (size_t i = 0; !status && i < json_array_size(items); i++) {
            json_t *item = json_array_get(items, i), *head;
            if (!(status = clift_add_head(item, name, "", &head, err)))
                status = clift_put_row(head, "output", file, dataset, clift_json_count(item, "row"),
                                       err);
        }
    free(dataset);
    return status;
}

static clift_status gather_outputs(const clift_report *report, clift_h5_input *file,
                                   clift_error *err)
{
    const char *rank_by = report->options->rank_by;
    char *name;
    clift_status status = clift_h5_input_member(file, "outputs", 0, &name, err);
    if (!status && !name)
        return clift_fail(err, CLIFT_EFORMAT, "%s/predictions.h5 has no outputs", report->folder);
    if (!status)
        status = choose_by_output(report, file, rank_by ? rank_by : name, err);
    for (size_t next = 1; !status && name; next++) {
        status = add_output(report, file, name, err);
        free(name);
        name = NULL;
        if (!status)
            status = clift_h5_input_member(file, "outputs", next, &name, err);
    }
    free(name);
    return status;
}

clift_status clift_gather_predictions(const clift_report *report, clift_error *err)
{
    clift_h5_input *file;
    clift_status status = clift_h5_input_open_in(report->folder, "predictions.h5", &file, err);
    if (!status)
        status = clift_h5_input_holds(file, "profile") ? gather_profiles(report, file, err)
                                                       : gather_outputs(report, file, err);
    clift_h5_input_close(file);
    return status;
}
