#include "tools/report/study.h"

#include "base/log.h"

clift_status clift_inner_report_open(clift_inner_report *inner, const clift_report *outer,
                                     clift_path folder, json_t *content, clift_error *err)
{
    *inner = (clift_inner_report){*outer, .folder = folder};
    const clift_status status = clift_record_load(folder.text, CLIFT_RECORD, &inner->record, err);

    inner->report.folder = inner->folder.text;
    inner->report.run = inner->record;
    inner->report.content = content;
    inner->report.memory = &inner->memory;
    if (!status && !inner->record)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s is part of the run, but has no " CLIFT_RECORD
                          "; run the same command again to make it",
                          folder.text);
    return status ? status : clift_record_check_format(inner->record, folder.text, err);
}

void clift_inner_report_close(clift_inner_report *inner)
{
    clift_allocations_release(&inner->memory);
    json_decref(inner->record);
}

size_t clift_study_size(const clift_report *study)
{
    return json_array_size(json_object_get(study->run, "names"));
}

const char *clift_study_name(const clift_report *study, size_t model)
{
    return json_string_value(json_array_get(json_object_get(study->run, "names"), model));
}

clift_status clift_list_models(const clift_report *study, clift_error *err)
{
    clift_status status = clift_record_check_names(study->run, study->folder, err);
    for (size_t model = 0; !status && model < clift_study_size(study); model++)
        status = clift_append(study->content, "models",
                              json_pack("{ss}", "name", clift_study_name(study, model)), err);
    return status;
}

static json_t *content_of(const clift_report *study, size_t model)
{
    return json_array_get(json_object_get(study->content, "models"), model);
}

clift_status clift_open_model(clift_inner_report *inner, const clift_report *study, size_t model,
                              clift_error *err)
{
    const clift_status status = clift_inner_report_open(
        inner, study, clift_path_in(study->folder, clift_study_name(study, model)),
        content_of(study, model), err);
    inner->report.is_lane = true;
    return status ? status
                  : clift_log_progress(&study->options->observer, "reading the models", model,
                                       clift_study_size(study), err);
}

clift_status clift_add_lane(const clift_report *study, json_t *item, size_t model, double strength,
                            size_t most, json_t **lane, clift_error *err)
{
    const clift_status status = clift_append(item, "lanes",
                                             json_pack("{sI ss so}", "model", (json_int_t)model,
                                                       "name", clift_study_name(study, model),
                                                       "strength", clift_number_or_null(strength)),
                                             err);
    json_t *lanes = json_object_get(item, "lanes");

    if (json_array_size(lanes) > most)
        clift_drop_weakest(lanes, NULL);
    *lane = json_array_get(lanes, json_array_size(lanes) - 1);
    if (status || clift_json_count(*lane, "model") != model)
        *lane = NULL;
    return status;
}

/* Makes each lane an item of its model. */
static clift_status deal_lanes(const clift_report *study, clift_error *err)
{
    const json_t *items = clift_report_items(study);
    clift_status status = CLIFT_OK;

    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *lanes = json_object_get(json_array_get(items, i), "lanes");
        for (size_t j = 0; !status && j < json_array_size(lanes); j++) {
            json_t *lane = json_array_get(lanes, j);
            status = clift_append(content_of(study, clift_json_count(lane, "model")), "items",
                                  json_incref(lane), err);
        }
    }
    return status;
}

static clift_status fill_model(const clift_report *study, size_t model, clift_lane_filler *fill,
                               const void *context, clift_error *err)
{
    json_t *content = content_of(study, model);
    clift_inner_report inner;
    clift_status status;

    if (!(status = clift_open_model(&inner, study, model, err)) &&
        !(status = fill(&inner.report, context, err)))
        status = clift_put(content, "run", json_incref(inner.record), err);
    json_object_del(content, "items");
    clift_inner_report_close(&inner);
    return status;
}

clift_status clift_fill_lanes(const clift_report *study, clift_lane_filler *fill,
                              const void *context, clift_error *err)
{
    clift_status status = deal_lanes(study, err);
    for (size_t model = 0; !status && model < clift_study_size(study); model++)
        if (json_object_get(content_of(study, model), "items"))
            status = fill_model(study, model, fill, context, err);
        else /* the page needs nothing else that ranking it has left */
            json_object_del(content_of(study, model), "classNames");
    return status;
}
