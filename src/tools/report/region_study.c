/* The report of a study of regions. The models are read three times, and one at a time: to choose
 * the regions, to choose each region's lanes, and to fill those. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "tools/report/head_content.h"
#include "tools/report/regions.h"
#include "tools/report/study.h"

enum { MOST_LANES = 16 };

/* One model's region that is most like an item. */
typedef struct {
    double likeness;
    clift_tiles tiles;
    int64_t start, end;
} match;

typedef struct {
    const clift_report *study;
    const clift_region_job *job;
    bool is_ranked; /* whether any model has what the options rank by */
    size_t heads;   /* the most that a lane shows */
    match matches[CLIFT_REPORT_MOST_ROWS];
} region_study;

typedef struct {
    size_t index;
    clift_inner_report inner;
    clift_region_ranking ranking;
    bool is_ranked; /* as the options ask, and not by its default for want of that */
} ranked_model;

typedef clift_status model_visitor(region_study *s, const ranked_model *model, clift_error *err);

static clift_status choose_ranking(const region_study *s, ranked_model *model, clift_error *err)
{
    clift_report report = model->inner.report;
    clift_report_options defaults = *report.options;
    const clift_status status = s->job->choose_ranking(&report, &model->ranking, err);

    model->is_ranked = !status;
    if (status != CLIFT_EINVAL || (!s->is_ranked && model->index + 1 == clift_study_size(s->study)))
        return status;
    clift_h5_input_close(model->ranking.file);
    model->ranking = (clift_region_ranking){0};
    defaults.rank_by = NULL;
    report.options = &defaults;
    return s->job->choose_ranking(&report, &model->ranking, err);
}

static clift_status visit_models(region_study *s, model_visitor *visit, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (size_t i = 0; !status && i < clift_study_size(s->study); i++) {
        ranked_model model = {.index = i};
        if (!(status = clift_open_model(&model.inner, s->study, i, err)) &&
            !(status = choose_ranking(s, &model, err)))
            status = visit(s, &model, err);
        clift_h5_input_close(model.ranking.file);
        clift_inner_report_close(&model.inner);
    }
    return status;
}

static clift_status offer_regions(region_study *s, const ranked_model *model, clift_error *err)
{
    const clift_report *report = &model->inner.report;
    const size_t heads = json_array_size(clift_report_setting(report, "heads"));

    s->heads = CLIFT_MAX(s->heads, CLIFT_MIN(heads, clift_most_heads(report)));
    if (!model->is_ranked)
        return CLIFT_OK;
    s->is_ranked = true;
    clift_selection_next_model(report->selection);
    return clift_offer_regions(report, &model->ranking, err);
}

static clift_status match_region(const clift_scanned_region *region, void *context,
                                 clift_error *err)
{
    region_study *s = context;
    const size_t items = json_array_size(clift_report_items(s->study));

    (void)err;
    for (size_t i = 0; i < items; i++) {
        const clift_candidate *found = &region->candidate;
        const double likeness =
            clift_likeness(clift_selection_chosen(s->study->selection, i), found);
        if (likeness > s->matches[i].likeness)
            s->matches[i] = (match){likeness, region->tiles, found->start, found->end};
    }
    return CLIFT_OK;
}

/* The item's axis holds the windows of all its models. A model that lacks what the options rank by
 * has no strength. */
static clift_status add_lane(const region_study *s, const ranked_model *model, size_t index,
                             clift_error *err)
{
    json_t *item = json_array_get(clift_report_items(s->study), index), *lane;
    const match found = s->matches[index];
    const int64_t start = CLIFT_MIN(found.start, clift_member_position(item, "start"));
    const int64_t end = CLIFT_MAX(found.end, clift_member_position(item, "end"));
    const json_int_t models = clift_member_position(item, "modelCount");
    double strength = NAN;
    clift_status status;

    if ((status = clift_put(item, "start", json_integer(start), err)) ||
        (status = clift_put(item, "end", json_integer(end), err)) ||
        (status = clift_put(item, "modelCount", json_integer(models + 1), err)) ||
        (model->is_ranked &&
         (status = clift_measure_tiles(model->ranking.file, &model->ranking.measure, found.tiles,
                                       &strength, err))) ||
        (status = clift_add_lane(s->study, item, model->index, strength, MOST_LANES, &lane, err)))
        return status;
    return lane ? clift_put_tiles(lane, found.tiles, err) : CLIFT_OK;
}

static clift_status add_lanes(region_study *s, const ranked_model *model, clift_error *err)
{
    const json_t *items = clift_report_items(s->study);

    memset(s->matches, 0, sizeof s->matches);
    clift_status status = clift_scan_regions(&model->inner.report, model->ranking.file,
                                             model->ranking.joins_tiles, match_region, s, err);
    for (size_t i = 0; !status && i < json_array_size(items); i++)
        if (s->matches[i].likeness > 0)
            status = add_lane(s, model, i, err);
    return status;
}

static clift_status fill(const clift_report *model, const void *job, clift_error *err)
{
    return ((const clift_region_job *)job)->fill(model, err);
}

clift_status clift_gather_region_study(const clift_report *study, const clift_region_job *job,
                                       clift_error *err)
{
    region_study *s = clift_allocate(study->memory, 1, sizeof *s);
    clift_status status;

    if (!s)
        return clift_out_of_memory(err);
    s->study = study;
    s->job = job;
    if ((status = visit_models(s, offer_regions, err)) ||
        (status = clift_selection_finish(study->selection, study->content, err)) ||
        (status = visit_models(s, add_lanes, err)))
        return status;
    clift_limit_page(study, s->heads);
    return clift_fill_lanes(study, fill, job, err);
}
