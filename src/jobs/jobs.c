#include "jobs/jobs.h"

#include <limits.h>
#include <string.h>

#include "base/sized_options.h"
#include "clift.h"
#include "engine/input_cache.h"
#include "jobs/study/folder.h"
#include "jobs/variants/explain_top.h"
#include "model/bpnet.h"
#include "run/record.h"
#include "run/runner.h"
#include "tools/report/report.h"

const clift_job_type *const clift_all_job_types[] = {
    &clift_predict_type,     &clift_shap_type,      &clift_ism_type,
    &clift_variants_type,    &clift_footprint_type, &clift_eval_type,
    &clift_marginalize_type, &clift_study_type,     NULL,
};

/* A model's digest leaves out its class names, which name heads and columns. */
static void record_classes(clift_work *work, const clift_network *network)
{
    uint32_t crc = 0;
    for (int i = 0; i < network->class_count; i++)
        crc = clift_crc32c(crc, network->class_names[i], strlen(network->class_names[i]) + 1);
    if (network->class_count)
        clift_work_add_setting(work, "classes", json_sprintf("%08x", crc));
}

/* Release 0.1.0 had BPNet's rule alone, so that is no setting for a model whose own it is. */
static void record_engine(clift_work *work, const clift_engine *engine)
{
    const char *rule = clift_shap_rule_name(engine->shap_rule);

    record_classes(work, &engine->model->network);
    if (engine->gives_logits)
        clift_work_add_setting(work, "logits", json_true());
    if (engine->method != CLIFT_METHOD_DEEPSHAP)
        return;
    work->shap_rule = rule;
    if (engine->shap_rule != CLIFT_SHAP_RULE_BPNET ||
        engine->shap_rule != clift_choose_shap_rule(engine->model, CLIFT_SHAP_RULE_AUTO))
        clift_work_add_setting(work, "shap_rule", json_string(rule));
}

/* An engine can take seconds to start, so a check only resolves the names of its heads. */
static clift_status end_check(clift_work *work, const clift_engine_options *options,
                              clift_error *err)
{
    clift_heads heads = {0};
    const clift_status status =
        options->heads ? clift_heads_choose(work->job->model, options, &heads, err) : CLIFT_OK;

    clift_heads_release(&heads);
    work->is_checked = !status;
    return status ? status : CLIFT_ESTOPPED;
}

clift_status clift_work_start_engine(clift_work *work, clift_engine_setup setup, clift_engine **out,
                                     clift_error *err)
{
    const bool is_second = work->workers > 0;

    if (work->context.only_checks)
        return end_check(work, &setup.options, err);
    setup.options.samples = work->samples;
    setup.options.shap_rule = work->overrides->shap_rule;
    setup.options.logits = work->overrides->logits;
    setup.batch_size = work->batch_size;
    const clift_status status =
        clift_engine_start(work->job->model, work->job->device, setup, out, err);
    if (status)
        return status;
    record_engine(work, *out);
    work->workers = CLIFT_MIN((*out)->workers, is_second ? work->workers : INT_MAX);
    work->finish_threads = work->job->device->threads;
    work->batch_size = CLIFT_MIN((*out)->batch_size, is_second ? work->batch_size : INT_MAX);
    return CLIFT_OK;
}

static clift_status check_variant_options(const clift_run_options *run, clift_error *err)
{
    const clift_variants_options *variants = run->variants;
    const bool explains = variants && (variants->explain || run->explain_top);

    if (run->shap_rule && !run->shap && !explains)
        return clift_fail(err, CLIFT_EINVAL, "`shap_rule` needs a job that runs DeepSHAP");
    if (run->rc_average && (!variants || variants->forward_only))
        return clift_fail(err, CLIFT_EINVAL,
                          "`rc_average` is for variants, and not together with `forward_only`");
    if ((run->keep || run->explain_top || run->motifs) && (!variants || variants->legacy_layout))
        return clift_fail(
            err, CLIFT_EINVAL,
            "`keep`, `explain_top` and `motifs` are for variants, in clift's own layout");
    if (run->explain_top < 0 || (run->explain_top && variants->explain))
        return clift_fail(
            err, CLIFT_EINVAL,
            "`explain_top` takes a count, and cannot go with `shap`, which explains every variant");
    if (run->motifs && !explains)
        return clift_fail(
            err, CLIFT_EINVAL,
            "`motifs` are found in explanations, so give `explain_top` or `shap` too");
    return CLIFT_OK;
}

clift_status clift_choose_job_type(const clift_run_options *run, const clift_job_type **type,
                                   const void **options, clift_error *err)
{
    /* In the order of clift_all_job_types. */
    const void *const given[] = {run->predict,   run->shap, run->ism,        run->variants,
                                 run->footprint, run->eval, run->marginalize};
    size_t count = 0;

    for (size_t i = 0; i < CLIFT_COUNT(given); i++)
        if (given[i]) {
            *type = clift_all_job_types[i];
            *options = given[i];
            count++;
        }
    if (count != 1)
        return clift_fail(err, CLIFT_EINVAL, "set the options of one job, not of %zu", count);
    if (run->stranded && (run->variants || run->eval))
        return clift_fail(err, CLIFT_EINVAL, "`stranded` needs a job on regions");
    if (run->extra_input_count && (!run->extra_inputs || run->eval))
        return clift_fail(err, CLIFT_EINVAL, "`extra_input` needs a list, and a job on DNA");
    return check_variant_options(run, err);
}

clift_status clift_run_one_job(const clift_job *job, const clift_run_options *run,
                               clift_job_context context, clift_error *err)
{
    const clift_job_type *type = NULL;
    const void *options = NULL;
    const clift_status status = clift_choose_job_type(run, &type, &options, err);

    return status ? status
                  : clift_runner_run(clift_all_job_types, type, job, run, options, context, err);
}

clift_status clift_run_job(const clift_job *job, const clift_run_options *given, clift_error *err)
{
    clift_input_cache inputs = {0};
    clift_run_options run;
    clift_status status;

    if (!(status = clift_copy_sized_options(&run, sizeof run, given, err)) &&
        !(status =
              clift_choose_job_type(&run, &(const clift_job_type *){0}, &(const void *){0}, err)))
        status = clift_run_and_explain(job, &run, (clift_job_context){.inputs = &inputs}, err);
    clift_input_cache_release(&inputs);
    return status;
}

clift_status clift_predict_job(const clift_job *job, const clift_predict_job_options *options,
                               clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .predict = options},
                         err);
}

clift_status clift_shap_job(const clift_job *job, const clift_shap_job_options *options,
                            clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .shap = options},
                         err);
}

clift_status clift_ism_job(const clift_job *job, const clift_ism_options *options, clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .ism = options}, err);
}

clift_status clift_variants_job(const clift_job *job, const clift_variants_options *options,
                                clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .variants = options},
                         err);
}

clift_status clift_footprint_job(const clift_job *job, const clift_footprint_job_options *options,
                                 clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .footprint = options},
                         err);
}

clift_status clift_eval_job(const clift_job *job, const clift_eval_job_options *options,
                            clift_error *err)
{
    return clift_run_job(job, &(clift_run_options){sizeof(clift_run_options), .eval = options},
                         err);
}

clift_status clift_merge(const char *folder, clift_observer observer, clift_error *err)
{
    json_t *work;
    const clift_status status = clift_workspace_peek(folder, &work, err);
    const bool is_study = clift_record_is_study(work);

    json_decref(work);
    if (status)
        return status;
    return is_study ? clift_merge_study(folder, &observer, err)
                    : clift_merge_shards(clift_all_job_types, folder, false, &observer, err);
}

clift_status clift_write_report(const char *folder, const clift_report_options *options,
                                clift_error *err)
{
    return clift_report_on_run(clift_all_job_types, folder, options, &(clift_report_annotations){0},
                               err);
}

clift_status clift_write_annotated_report(const char *folder, const clift_report_options *options,
                                          const clift_report_annotations *given, clift_error *err)
{
    clift_report_annotations annotations;
    const clift_status status =
        clift_copy_sized_options(&annotations, sizeof annotations, given, err);
    return status ? status
                  : clift_report_on_run(clift_all_job_types, folder, options, &annotations, err);
}
