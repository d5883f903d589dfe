#include "jobs/jobs.h"

#include <limits.h>
#include <string.h>

#include "base/sized_options.h"
#include "clift.h"
#include "model/bpnet.h"
#include "run/runner.h"
#include "tools/report/report.h"

static const clift_job_type *const TYPES[] = {
    &clift_predict_type,   &clift_shap_type, &clift_ism_type,         &clift_variants_type,
    &clift_footprint_type, &clift_eval_type, &clift_marginalize_type, NULL,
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

clift_status clift_work_start_engine(clift_work *work, clift_engine_setup setup, clift_engine **out,
                                     clift_error *err)
{
    const bool is_second = work->workers > 0;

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

clift_status clift_run_job(const clift_job *job, const clift_run_options *given, clift_error *err)
{
    clift_run_options run;
    size_t chosen = 0, count = 0;

    if (clift_copy_sized_options(&run, sizeof run, given, err))
        return CLIFT_EINVAL;
    /* In the order of TYPES. */
    const void *const options[] = {run.predict,   run.shap, run.ism,        run.variants,
                                   run.footprint, run.eval, run.marginalize};
    for (size_t i = 0; i < CLIFT_COUNT(options); i++)
        if (options[i]) {
            chosen = i;
            count++;
        }
    if (count != 1)
        return clift_fail(err, CLIFT_EINVAL, "set the options of one job, not of %zu", count);
    if (run.shap_rule && !run.shap && !(run.variants && run.variants->explain))
        return clift_fail(err, CLIFT_EINVAL, "`shap_rule` needs a job that runs DeepSHAP");
    if (run.rc_average && (!run.variants || run.variants->forward_only))
        return clift_fail(err, CLIFT_EINVAL,
                          "`rc_average` is for variants, and not together with `forward_only`");
    if (run.stranded && (run.variants || run.eval))
        return clift_fail(err, CLIFT_EINVAL, "`stranded` needs a job on regions");
    if (run.extra_input_count && (!run.extra_inputs || run.eval))
        return clift_fail(err, CLIFT_EINVAL, "`extra_input` needs a list, and a job on DNA");
    return clift_runner_run(TYPES, TYPES[chosen], job, &run, options[chosen], err);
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
    return clift_merge_shards(TYPES, folder, &observer, err);
}

clift_status clift_write_report(const char *folder, const clift_report_options *options,
                                clift_error *err)
{
    return clift_report_on_run(TYPES, folder, options, err);
}
