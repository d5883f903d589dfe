/* The report of shap and of ism. */
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "tools/report/head_content.h"
#include "tools/report/regions.h"
#include "tools/tracks/tracks.h"

static const char *const OPTIONAL_DATASETS[] = {"delta", "standard_errors", "hyp_scores_sd"};

static clift_status check_shapes(const clift_report *report, const char *name, clift_error *err)
{
    clift_h5_input *file;
    clift_extent scores, bases;
    clift_status status;

    if (!(status = clift_h5_input_open_in(report->folder, name, &file, err)) &&
        !(status = clift_h5_input_extent(file, "hyp_scores", &scores, err)) &&
        !(status = clift_h5_input_extent(file, "input_seqs", &bases, err)) &&
        (scores.rank != 2 || scores.shape[1] != 4 || !scores.row_values || bases.rank != 2 ||
         memcmp(bases.shape, scores.shape, sizeof bases.shape) != 0))
        status = clift_fail(err, CLIFT_EFORMAT,
                            "%s/%s: hyp_scores and input_seqs are not both (rows, positions, 4)",
                            report->folder, name);
    clift_h5_input_close(file);
    return status;
}

static clift_status put_head(json_t *head, clift_item_source source, clift_error *err)
{
    clift_status status;
    if (!(status = clift_put_strength(head, source, "hyp_scores", "input_seqs", err)) &&
        !(status = clift_put_joined(head, "bases", source, "input_seqs", clift_as_letters, err)))
        status = clift_put_joined(head, "hyp_scores", source, "hyp_scores", clift_as_floats, err);
    for (size_t i = 0; !status && i < CLIFT_COUNT(OPTIONAL_DATASETS); i++) {
        const char *dataset = OPTIONAL_DATASETS[i];
        bool holds;
        if (!(status = clift_h5_input_holds(source.file, dataset, &holds, err)) && holds)
            status = clift_put_joined(head, dataset, source, dataset, clift_as_floats, err);
    }
    return status;
}

static clift_head_files head_files(const clift_report *report)
{
    return (clift_head_files){.suffix = clift_report_file(report, "_ism.h5", 0) ? "_ism.h5"
                                                                                : "_scores.h5",
                              .names = clift_report_setting(report, "heads"),
                              .copy = put_head,
                              .pinned = clift_json_member_text(report->content, "rankedBy")};
}

/* A head is named as in the run, or failing that as its file is. */
static clift_status find_ranking_head(const clift_report *report, const clift_head_files *files,
                                      const char **file, clift_error *err)
{
    const char *wanted = report->options->rank_by;
    for (int by_file = 0; by_file < 2; by_file++)
        for (size_t i = 0; (*file = clift_report_file(report, files->suffix, i)); i++) {
            const clift_name_buffer head = clift_report_head_name(files, i, *file);
            if (!wanted || !strcmp(clift_named("%s%s", wanted, by_file ? files->suffix : "").text,
                                   by_file ? *file : head.text))
                return clift_put(report->content, "rankedBy", clift_json_text(head.text), err);
        }
    return clift_fail(err, CLIFT_EINVAL, "the run in %s has no %s%s to rank by", report->folder,
                      wanted ? wanted : "*", files->suffix);
}

static clift_status choose_ranking(const clift_report *report, clift_region_ranking *ranking,
                                   clift_error *err)
{
    const clift_head_files files = head_files(report);
    const char *file;
    clift_status status;

    ranking->measure = (clift_measure){"hyp_scores", "input_seqs", .of = clift_total_magnitude};
    ranking->joins_tiles = true;
    if ((status = find_ranking_head(report, &files, &file, err)) ||
        (status = check_shapes(report, file, err)))
        return status;
    return clift_h5_input_open_in(report->folder, file, &ranking->file, err);
}

static clift_status add_scores(const clift_report *report, clift_error *err)
{
    const clift_head_files files = head_files(report);
    clift_status status = CLIFT_OK;
    const char *file;

    for (size_t i = 0; !status && (file = clift_report_file(report, files.suffix, i)); i++)
        status = check_shapes(report, file, err);
    if (status || (status = clift_add_scored_heads(report, &files, err)) ||
        !clift_record_lists(report->run, CLIFT_PREDICTED))
        return status;
    return clift_fill_items(report, CLIFT_PREDICTED, NULL, clift_put_prediction, err);
}

const clift_region_job clift_scored_regions = {choose_ranking, add_scores};

clift_status clift_gather_scores(const clift_report *report, clift_error *err)
{
    return clift_gather_regions(report, &clift_scored_regions, err);
}
