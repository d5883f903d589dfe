/* The report of predict. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/report/head_content.h"
#include "tools/report/regions.h"

#define RESULTS "predictions.h5"
#define OUTPUTS "outputs/"

static double total(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static double total_counts(const float *logcounts, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += exp((double)logcounts[i]);
    return sum;
}

static double total_counts_less_one(const float *logcounts, size_t count)
{
    return total_counts(logcounts, count) - (double)count;
}

static double largest_value(const float *values, size_t count)
{
    float largest = -INFINITY;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, values[i]);
    return largest;
}

static clift_status rank_by_counts(const clift_report *report, clift_region_ranking *ranking,
                                   clift_error *err)
{
    const bool less_one = json_integer_value(clift_report_setting(report, "pseudocount"));

    /* Tiles overlap, so their counts cannot simply be added. */
    ranking->joins_tiles = true;
    ranking->measure =
        clift_report_tile_width(report)
            ? (clift_measure){"profile", .of = total}
            : (clift_measure){"logcounts", .of = less_one ? total_counts_less_one : total_counts};
    return report->options->rank_by
               ? clift_fail(err, CLIFT_EINVAL,
                            "predicted profiles are ranked by their counts; leave out `rank_by`")
               : CLIFT_OK;
}

/* Sets the dataset to the first output of `size` values, or of any size if that is 0. */
static clift_status find_output(const clift_report *report, clift_h5_input *file, size_t size,
                                const char **dataset, clift_error *err)
{
    clift_extent extent;
    clift_status status;
    char *name;

    for (size_t i = 0; !(status = clift_h5_input_member(file, "outputs", i, &name, err)) && name;
         i++) {
        *dataset = clift_allocate_text(report->memory, OUTPUTS "%s", name);
        free(name);
        if (!*dataset)
            return clift_out_of_memory(err);
        if ((status = clift_h5_input_extent(file, *dataset, &extent, err)) || !size ||
            extent.row_values == size)
            return status;
    }
    return status ? status
                  : clift_fail(err, CLIFT_EFORMAT, "%s/" RESULTS " has no outputs%s",
                               report->folder, size ? " with a value for each class" : "");
}

/* By a class or an output of that name, or else by the first output. */
static clift_status choose_output(const clift_report *report, clift_h5_input *file,
                                  const json_t *classes, clift_measure *measure, clift_error *err)
{
    const char *name = report->options->rank_by;

    if (!name)
        return find_output(report, file, 0, &measure->dataset, err);
    for (size_t i = 0; i < json_array_size(classes); i++)
        if (strcmp(json_string_value(json_array_get(classes, i)), name) == 0) {
            measure->first = i;
            measure->count = 1;
            return find_output(report, file, json_array_size(classes), &measure->dataset, err);
        }
    measure->dataset = clift_allocate_text(report->memory, OUTPUTS "%s", name);
    bool holds = false;
    const clift_status status = measure->dataset
                                    ? clift_h5_input_holds(file, measure->dataset, &holds, err)
                                    : clift_out_of_memory(err);
    return status || holds
               ? status
               : clift_fail(err, CLIFT_EINVAL, "%s/" RESULTS " has no dataset %s%s to rank by",
                            report->folder, measure->dataset,
                            json_array_size(classes) ? ", nor a class of that name," : "");
}

static clift_status rank_by_output(const clift_report *report, clift_region_ranking *ranking,
                                   clift_error *err)
{
    const char *name = report->options->rank_by;
    clift_measure *measure = &ranking->measure;
    json_t *classes;
    clift_status status;

    measure->of = largest_value;
    if ((status = clift_put_class_names(report, ranking->file, &classes, err)) ||
        (status = choose_output(report, ranking->file, classes, measure, err)))
        return status;
    return clift_put(report->content, "rankedBy",
                     clift_json_text(name ? name : measure->dataset + strlen(OUTPUTS)), err);
}

static clift_status open_results(const clift_report *report, clift_h5_input **file,
                                 bool *has_profile, clift_error *err)
{
    const clift_status status = clift_h5_input_open_in(report->folder, RESULTS, file, err);
    return status ? status : clift_h5_input_holds(*file, "profile", has_profile, err);
}

static clift_status choose_ranking(const clift_report *report, clift_region_ranking *ranking,
                                   clift_error *err)
{
    bool has_profile;
    const clift_status status = open_results(report, &ranking->file, &has_profile, err);
    if (status)
        return status;
    return has_profile ? rank_by_counts(report, ranking, err)
                       : rank_by_output(report, ranking, err);
}

static clift_status add_predictions(const clift_report *report, clift_error *err)
{
    clift_h5_input *file;
    bool has_profile;
    clift_status status = open_results(report, &file, &has_profile, err);
    if (!status)
        status = has_profile ? clift_fill_items(report, RESULTS, NULL, clift_put_prediction, err)
                             : clift_add_output_heads(report, file, "", err);
    clift_h5_input_close(file);
    return status;
}

const clift_region_job clift_predicted_regions = {choose_ranking, add_predictions};

clift_status clift_gather_predictions(const clift_report *report, clift_error *err)
{
    return clift_gather_regions(report, &clift_predicted_regions, err);
}
