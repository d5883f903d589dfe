/* A study runs one job for each named model in turn, with only that model in memory. */
#include "clift/study.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/sized_options.h"
#include "engine/input_cache.h"
#include "jobs/jobs.h"
#include "jobs/study/folder.h"
#include "jobs/study/models.h"
#include "jobs/study/tables.h"
#include "jobs/variants/explain_top.h"
#include "run/record.h"

typedef struct {
    clift_run_options run;
    clift_study_options options;
    const clift_job_type *type;
    clift_study_models models;
    json_t *first_notes; /* the first model's, as keys */
} study;

/* The observer of one model's job. */
typedef struct {
    const study *study;
    const clift_study_model *model;
    const clift_observer *observer;
} model_log;

/* Notes on the inputs are the same for every model, so they are passed on once. */
static void log_message(void *context, clift_severity severity, const char *line)
{
    const model_log *log = context;

    if (severity == CLIFT_NOTE && json_object_get(log->study->first_notes, line))
        return;
    if (severity == CLIFT_NOTE && log->model == log->study->models.items)
        json_object_set_new_nocheck(log->study->first_notes, line, json_true());
    clift_log(log->observer, severity, "%s: %s", log->model->name, line);
}

static bool log_progress(void *context, const char *activity, size_t done, size_t total)
{
    return !clift_log_progress(((const model_log *)context)->observer, activity, done, total,
                               &(clift_error){""});
}

static clift_status load_model(const study *s, const clift_study_model *named, clift_model **out,
                               clift_error *err)
{
    const clift_load_options usual = {.size = sizeof usual};
    const clift_status status = clift_model_open(
        named->paths, named->path_count, s->options.load ? s->options.load : &usual, out, err);
    return status || !s->options.roles ? status
                                       : clift_model_set_roles(*out, s->options.roles, err);
}

static void use_own_controls(const clift_study_model *model, clift_job *job)
{
    if (!model->control_count && !model->input_data)
        return;
    job->controls = model->controls;
    job->control_count = model->control_count;
    job->input_data = model->input_data;
}

static clift_status run_model(const study *s, const clift_study_model *named,
                              const clift_job *whole, clift_job_context context, clift_error *err)
{
    const clift_path folder = clift_path_in(whole->output, named->name);
    model_log log = {s, named, &whole->observer};
    clift_job job = *whole;
    clift_run_options run = s->run;
    clift_variants_options variants;
    clift_model *model = NULL;

    job.output = folder.text;
    job.observer = (clift_observer){log_message, log_progress, &log};
    use_own_controls(named, &job);
    if (named->peaks && run.variants) {
        variants = *run.variants;
        variants.peaks = named->peaks;
        run.variants = &variants;
    } else if (!run.variants && !job.regions && !job.fasta && !(job.regions = named->peaks)) {
        return clift_fail(
            err, CLIFT_EINVAL,
            "the model has no peaks to use as regions; give it some, or give `regions`");
    }
    clift_status status = load_model(s, named, &model, err);
    job.model = model;
    if (!status)
        status = clift_run_and_explain(&job, &run, context, err);
    clift_model_free(model);
    clift_input_cache_forget(context.inputs, named->peaks);
    return status;
}

static clift_status check_models(const study *s, const clift_job *job, clift_job_context context,
                                 clift_error *err)
{
    context.only_checks = true;
    for (size_t i = 0; i < s->models.count; i++) {
        const clift_study_model *model = &s->models.items[i];
        clift_status status;
        if ((status = clift_log_progress(&job->observer, "checking the models", i, s->models.count,
                                         err)))
            return status;
        if (!(status = run_model(s, model, job, context, err)))
            continue;
        /* It comes last, since the fault may be in an input that all models share. */
        clift_error_append(err, " (found while checking the model %s", model->name);
        if (model->line)
            clift_error_append(err, ", on line %" PRId64 " of %s", model->line, s->options.table);
        clift_error_append(err, ")");
        return status;
    }
    return CLIFT_OK;
}

/* Of the models that have failed, or else of the others. */
static json_t *list_names(const study *s, bool failed)
{
    json_t *names = json_array();
    for (size_t i = 0; i < s->models.count; i++)
        if (s->models.items[i].has_failed == failed)
            names = clift_json_append(names, json_string(s->models.items[i].name));
    return names;
}

static clift_status make_record(const study *s, const clift_job *job, clift_job_context context,
                                json_t **out, clift_error *err)
{
    json_t *members = json_pack("{ss so si}", "job", s->type->name, "names", list_names(s, false),
                                "shards", job->shard_count);

    *out = clift_record_begin(CLIFT_STUDY, job, &s->run, context);
    const bool failed = json_object_update(*out, members) != 0;
    json_decref(members);
    return failed ? clift_out_of_memory(err) : CLIFT_OK;
}

/* A failure is logged and marked, and the next model runs. */
static clift_status run_models(const study *s, const clift_job *job, clift_job_context context,
                               clift_error *err)
{
    for (size_t i = 0; i < s->models.count; i++) {
        clift_study_model *model = &s->models.items[i];
        if (model->has_failed)
            continue;
        clift_log(&job->observer, CLIFT_NOTE, "%s: model %zu of %zu%s", model->name, i + 1,
                  s->models.count, context.chosen_variants ? ", on the strongest variants" : "");
        const clift_status status = run_model(s, model, job, context, err);
        if (status == CLIFT_ESTOPPED)
            return status;
        if ((model->has_failed = status != CLIFT_OK))
            clift_log(&job->observer, CLIFT_WARNING, "%s failed: %s", model->name, err->message);
    }
    return CLIFT_OK;
}

static clift_status conclude(const study *s, const clift_job *job, clift_workspace *space,
                             bool *is_published, clift_error *err)
{
    json_t *finished = list_names(s, false), *failed = list_names(s, true);
    const clift_status status =
        !finished || !failed ? clift_out_of_memory(err)
        : job->shard_count
            ? clift_study_folder_end_shard(space, job->shard, failed, err)
            : clift_study_folder_publish(space, finished, failed, &job->observer, err);

    *is_published = !job->shard_count && json_array_size(finished);
    json_decref(finished);
    json_decref(failed);
    return status;
}

static clift_status run_in_folder(const clift_job *job, clift_job_context context,
                                  const void *the_study, clift_error *err)
{
    const study *s = the_study;
    clift_workspace space = {0};
    json_t *record = NULL;
    bool is_published = false;
    clift_status status;

    /* The folder is checked first, but other shards must not wait while the models are. */
    if (!(status = make_record(s, job, context, &record, err)))
        status = clift_study_folder_open(job, record, &space, err);
    clift_workspace_close(&space);
    if (!status && !context.chosen_variants)
        status = check_models(s, job, context, err);
    if (!status && !(status = clift_study_folder_open(job, record, &space, err)) &&
        !(status = clift_study_folder_begin(job, record, &space, err)) &&
        !(status = run_models(s, job, context, err)))
        status = conclude(s, job, &space, &is_published, err);
    clift_workspace_close(&space);
    json_decref(record);
    if (status || !is_published || !s->run.explain_top || context.chosen_variants)
        return status;
    return clift_explain_strongest(job, CLIFT_BY_MODEL, s->run.explain_top, context, run_in_folder,
                                   s, err);
}

static clift_status report_failures(const study *s, clift_error *err)
{
    json_t *failed = list_names(s, true);
    const clift_status status = failed
                                    ? clift_report_failed_models(failed, "the warnings above", err)
                                    : clift_out_of_memory(err);

    json_decref(failed);
    return status;
}

static clift_status protect_inputs(const study *s, const clift_job *job, clift_error *err)
{
    const char *variants = s->run.variants ? s->run.variants->variants : NULL;
    const clift_status status =
        clift_protect_input(variants, clift_path_in(job->output, CLIFT_MATRIX).text, err);
    return status ? status
                  : clift_protect_input(variants, clift_path_in(job->output, CLIFT_BY_MODEL).text,
                                        err);
}

clift_status clift_run_study(const clift_job *job, const clift_run_options *options,
                             const clift_study_options *given, clift_error *err)
{
    clift_input_cache inputs = {0};
    study s = {0};
    clift_status status;

    if ((status = clift_copy_sized_options(&s.run, sizeof s.run, options, err)) ||
        (status = clift_copy_sized_options(&s.options, sizeof s.options, given, err)) ||
        (status = clift_choose_job_type(&s.run, &s.type, &(const void *){0}, err)))
        return status;
    if (!job->output || s.run.eval || (s.run.variants && s.run.variants->legacy_layout))
        return clift_fail(err, CLIFT_EINVAL,
                          "a study needs an output folder, and a job on DNA in clift's own layout");
    s.first_notes = json_object();
    if (!(status = clift_study_models_read(&s.options, &job->observer, &s.models, err)) &&
        !(status = protect_inputs(&s, job, err)) &&
        !(status = run_in_folder(job, (clift_job_context){&inputs, .is_part = true}, &s, err)))
        status = report_failures(&s, err);
    if (!status && job->shard_count)
        clift_log(&job->observer, CLIFT_NOTE,
                  "shard %d of %d is done for every model; when all are, run: clift merge %s",
                  job->shard, job->shard_count, job->output);
    clift_input_cache_release(&inputs);
    clift_study_models_release(&s.models);
    json_decref(s.first_notes);
    return status;
}
