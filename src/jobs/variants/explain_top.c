#include "jobs/variants/explain_top.h"

#include <string.h>

#include "base/paths.h"
#include "jobs/jobs.h"
#include "jobs/variants/strongest.h"
#include "run/record.h"
#include "run/workspace.h"
#include "store/score_table.h"

/* A folder of that name could also be a run of the user's own. */
static clift_status holds_explanations(const char *folder, bool *holds, clift_error *err)
{
    json_t *record;
    clift_status status = clift_workspace_peek(folder, &record, err);

    if (!status && !record)
        status = clift_record_load(folder, CLIFT_RECORD, &record, err);
    *holds = json_object_get(record, "of_strongest") != NULL;
    json_decref(record);
    return status;
}

static clift_status record_explained(const clift_job *job, int count, clift_error *err)
{
    clift_workspace space = {0};
    clift_folder *folder = NULL;
    json_t *record = NULL;
    clift_status status;

    if ((status = clift_workspace_open(&space, job->output, &job->observer, err)) ||
        (status = clift_record_load(job->output, CLIFT_RECORD, &record, err)) ||
        clift_json_count(record, CLIFT_EXPLAINED) == (size_t)count)
        goto done;
    if (json_object_set_new(record, CLIFT_EXPLAINED, json_integer(count)))
        status = clift_out_of_memory(err);
    else if (!(status = clift_workspace_begin(&space, CLIFT_ALL_PARTS, err)) &&
             !(status = clift_workspace_stage(&space, &folder, err)) &&
             !(status = clift_record_write(record, NULL, folder, err)))
        status = clift_folder_publish(folder, err);
done:
    clift_folder_free(folder);
    clift_workspace_close(&space);
    json_decref(record);
    return status;
}

clift_status clift_explain_strongest(const clift_job *job, const char *table, int count,
                                     clift_job_context context, clift_explaining_job *explain,
                                     const void *argument, clift_error *err)
{
    const bool is_of_one_model = strcmp(table, CLIFT_VARIANT_SCORES) == 0;
    const clift_path folder = clift_path_in(job->output, CLIFT_EXPLAINED);
    clift_job second = *job;
    json_t *chosen = NULL;
    bool may_replace;
    clift_status status;

    if (!(status = holds_explanations(folder.text, &may_replace, err)) &&
        !(status = clift_choose_strongest(job->output, table, is_of_one_model, count,
                                          &job->observer, &chosen, err))) {
        second.output = folder.text;
        second.overwrite |= may_replace;
        context.chosen_variants = chosen;
        context.is_part = true;
        status = explain(&second, context, argument, err);
    }
    json_decref(chosen);
    return status ? status : record_explained(job, count, err);
}

/* The first job's tables have the p-values and the quantiles. */
static clift_status run_explaining_job(const clift_job *job, clift_job_context context,
                                       const void *first_options, clift_error *err)
{
    clift_run_options run = *(const clift_run_options *)first_options;
    clift_variants_options variants = *run.variants;

    variants.explain = true;
    variants.null_each = variants.null_total = 0;
    variants.peaks = NULL;
    run.variants = &variants;
    run.centre = CLIFT_CENTRE_AUTO;
    run.explain_top = 0;
    return clift_run_one_job(job, &run, context, err);
}

clift_status clift_run_and_explain(const clift_job *job, const clift_run_options *run,
                                   clift_job_context context, clift_error *err)
{
    if (!run->explain_top)
        return clift_run_one_job(job, run, context, err);
    if (context.chosen_variants)
        return run_explaining_job(job, context, run, err);

    const clift_job_context check = {context.inputs, .only_checks = true};
    clift_run_options scoring = *run;
    clift_status status;

    scoring.shap_rule = CLIFT_SHAP_RULE_AUTO;
    scoring.motifs = NULL;
    if ((status = run_explaining_job(job, check, run, err)) ||
        (status = clift_run_one_job(job, &scoring, context, err)) || context.only_checks ||
        job->shard_count)
        return status;
    return clift_explain_strongest(job, CLIFT_VARIANT_SCORES, run->explain_top, context,
                                   run_explaining_job, run, err);
}
