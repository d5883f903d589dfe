/* The report of footprint. Its rows are the motifs, ranked by their counts. */

#include "base/error.h"
#include "tools/report/content.h"

static clift_status sum_counts(clift_h5_input *file, const char *dataset, double *sum,
                               clift_error *err)
{
    clift_extent extent;
    clift_status status = clift_h5_input_extent(file, dataset, &extent, err);
    if (!status && extent.rank != 0)
        return clift_fail(err, CLIFT_EFORMAT, "footprints.h5: %s has several axes", dataset);
    *sum = 0;
    for (size_t task = 0; !status && task < extent.rows; task++) {
        float count = 0;
        status = clift_h5_input_floats(file, dataset, task, 1, &count, err);
        *sum += count;
    }
    return status;
}

static clift_status consider(const clift_report *report, clift_h5_input *file, size_t row,
                             const json_t *motif, clift_error *err)
{
    const char *name, *group;
    if (json_unpack((json_t *)motif, "{ss ss}", "name", &name, "group", &group))
        return clift_fail(err, CLIFT_EFORMAT, "%s/" CLIFT_RECORD " is damaged: see its motif %zu",
                          report->folder, row);
    const clift_candidate candidate = {.row = row, .name = name};
    const char *counts = clift_allocate_text(report->memory, "%s/counts", group);
    const char *profile = clift_allocate_text(report->memory, "%s/profile", group);
    clift_status status = counts && profile ? CLIFT_OK : clift_out_of_memory(err);
    json_t *item;
    double sum;

    if (status || !clift_selection_wants(report->selection, &candidate) ||
        (status = sum_counts(file, counts, &sum, err)) ||
        (status = clift_selection_offer(report->selection, &candidate, sum, &item, err)) || !item)
        return status;
    return clift_put_row(item, "profile", file, profile, CLIFT_EVERY_ROW, err);
}

clift_status clift_gather_footprints(const clift_report *report, clift_error *err)
{
    const json_t *motifs = json_object_get(json_object_get(report->run, "settings"), "motifs");
    clift_h5_input *file;
    if (report->options->rank_by)
        return clift_fail(err, CLIFT_EINVAL,
                          "motifs are ranked by their counts; leave out `rank_by`");

    clift_status status;
    if (!(status = clift_h5_input_open_in(report->folder, "footprints.h5", &file, err)) &&
        !(status = clift_put_row(report->content, "controlProfile", file, "control/profile",
                                 CLIFT_EVERY_ROW, err)))
        status = clift_put_row(report->content, "controlCounts", file, "control/counts",
                               CLIFT_EVERY_ROW, err);
    for (size_t row = 0; !status && row < json_array_size(motifs); row++)
        status = consider(report, file, row, json_array_get(motifs, row), err);
    clift_h5_input_close(file);
    return status ? status : clift_selection_finish(report->selection, report->content, err);
}
