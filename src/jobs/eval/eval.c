/* The eval job: a SimCLR checkpoint's embeddings of images, and how well they classify them. */
#include <math.h>
#include <string.h>

#include "base/cores.h"
#include "base/log.h"
#include "jobs/eval/assumptions.h"
#include "jobs/eval/embed.h"
#include "jobs/eval/evaluation.h"
#include "jobs/jobs.h"
#include "tools/report/content.h"

enum { DEFAULT_NEIGHBOURS = 20 };
static const double DEFAULT_PROBE_L2 = 1;

typedef struct {
    clift_embedder embedder;
    const clift_job *job;
    clift_eval_job_options options; /* with the defaults filled in */
    clift_image_set test, train;    /* `train` has no images without probes */
} eval_job;

static bool uses_classifier(const eval_job *e)
{
    return e->job->model->info.classes && !e->options.ignore_classifier;
}

static const char *flagged_split(const eval_job *e)
{
    return e->job->model->network.simclr.flags.eval_split;
}

static clift_status fill_in_defaults(eval_job *e, clift_error *err)
{
    clift_eval_job_options *options = &e->options;
    const clift_model_info *info = &e->job->model->info;
    const double amounts[] = {options->neighbours,       options->probe_l2,
                              options->threads,          options->loss.weight_decay,
                              options->loss.temperature, options->loss.batch_size};

    if (info->kind != CLIFT_MODEL_SIMCLR)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s is not a SimCLR checkpoint; for a model of DNA, use clift predict",
                          info->path);
    if (info->fold_count > 1 || e->job->bigwig)
        return clift_fail(err, CLIFT_EINVAL, "eval takes one checkpoint, and makes no tracks");
    if (!options->images)
        return clift_fail(err, CLIFT_EINVAL, "there are no images to evaluate");
    for (size_t i = 0; i < CLIFT_COUNT(amounts); i++)
        if (!isfinite(amounts[i]) || amounts[i] < 0)
            return clift_fail(err, CLIFT_EINVAL,
                              "an option of eval is %g, but must be finite and not negative",
                              amounts[i]);
    if (!options->neighbours)
        options->neighbours = DEFAULT_NEIGHBOURS;
    if (options->probe_l2 == 0)
        options->probe_l2 = DEFAULT_PROBE_L2;
    options->threads = clift_thread_count(options->threads);
    return CLIFT_OK;
}

static clift_status check_labels(const eval_job *e, clift_error *err)
{
    const clift_images *images = e->test.images;
    const clift_model_info *info = &e->job->model->info;
    for (size_t i = 0; uses_classifier(e) && i < clift_images_count(images); i++)
        if (clift_images_label(images, i) >= info->classes)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: %s has label %d, but the classifier of %s has classes 0 to %d; "
                              "if it was trained for other classes, give `ignore_classifier`",
                              e->test.path, clift_images_name(images, i),
                              clift_images_label(images, i), info->path, info->classes - 1);
    return CLIFT_OK;
}

static clift_status open_sets(eval_job *e, clift_allocations *memory, clift_error *err)
{
    const clift_eval_job_options *options = &e->options;
    clift_status status;

    e->test = (clift_image_set){.role = "test", .path = options->images};
    e->train =
        (clift_image_set){.role = "train", .path = options->train ? options->train : e->test.path};
    if ((status = clift_images_open_preferring(e->test.path, options->split, flagged_split(e),
                                               &e->job->observer, &e->test.images, err)) ||
        (status = check_labels(e, err)) || (!options->train && !options->train_split))
        return status;
    status = clift_images_open_training(e->train.path, options->train_split, &e->job->observer,
                                        &e->train.images, err);
    int *train_labels; /* unused: this only reports a mismatch before the work begins */
    return status ? status : clift_match_classes(&e->test, &e->train, memory, &train_labels, err);
}

static void log_notices(const clift_job *job, const clift_image_set *set)
{
    for (int i = 0; set->images && clift_images_notice(set->images, i); i++)
        clift_log(&job->observer, CLIFT_NOTE, "%s images: %s", set->role,
                  clift_images_notice(set->images, i));
}

static void log_split(const eval_job *e)
{
    const clift_observer *observer = &e->job->observer;
    const clift_images *images = e->test.images;
    const char *split = clift_images_split(images), *flagged = flagged_split(e);

    if (split && *flagged && !e->options.split)
        clift_log(observer, CLIFT_NOTE,
                  "flags.json has eval_split \"%s\", %s; `split` chooses another", flagged,
                  strcmp(split, flagged) == 0 ? "so that is read" : "which this data set lacks");
    if (*clift_images_labelled_splits(images))
        clift_log(observer, CLIFT_WARNING,
                  "the split \"%s\" has no labels, so there are no accuracies; choose one that has "
                  "with `split`: %s",
                  split, clift_images_labelled_splits(images));
    else if (!clift_images_have_labels(images))
        clift_log(observer, CLIFT_NOTE, "no test image has a label, so there are no accuracies");
}

static void advise(const void *state)
{
    const eval_job *e = state;
    const clift_job *job = e->job;
    const clift_model_info *info = &job->model->info;
    const int classes = clift_images_class_count(e->test.images);

    clift_log(&job->observer, CLIFT_NOTE, "network: %s", info->variant);
    clift_log_assumptions(job, uses_classifier(e));
    log_notices(job, &e->test);
    log_split(e);
    log_notices(job, &e->train);

    if (uses_classifier(e) && classes && classes != info->classes &&
        !clift_class_is_numbered(e->test.images, classes - 1))
        clift_log(&job->observer, CLIFT_WARNING,
                  "the images have %d classes and the classifier %d, so their numbers may not "
                  "agree; start each folder's name with its class's number, as in 3_rings",
                  classes, info->classes);
    if (!uses_classifier(e) && !e->train.images)
        clift_log(&job->observer, CLIFT_NOTE,
                  "%s, so there are no accuracies; to get them from nearest neighbours and a "
                  "linear probe, give labelled images with `train` or `train_split`",
                  info->classes ? "the classifier is ignored"
                                : "this checkpoint has no classifier");
}

static clift_status list_set(const clift_image_set *set, const char *name, clift_lists *lists,
                             clift_error *err)
{
    FILE *file;
    const clift_status status = clift_lists_add(lists, name, &file, err);
    return status ? status : clift_images_write_catalogue(set->images, file, err);
}

static clift_status write_lists(const eval_job *e, clift_lists *lists, clift_error *err)
{
    clift_status status;
    FILE *file;

    if ((status = list_set(&e->test, CLIFT_TEST_LIST, lists, err)) ||
        (e->train.images && (status = list_set(&e->train, CLIFT_TRAIN_LIST, lists, err))) ||
        (status = clift_lists_add(lists, CLIFT_NETWORK_LIST, &file, err)))
        return status;
    json_t *facts = clift_network_facts_save(e->job->model);
    status = clift_json_write(facts, file, err);
    json_decref(facts);
    return status;
}

static clift_status open_eval(void *state, clift_work *work, clift_error *err)
{
    eval_job *e = state;
    clift_status status;

    *e = (eval_job){.job = work->job,
                    .options = *(const clift_eval_job_options *)work->options,
                    .embedder.sets = {&e->test, &e->train}};
    if ((status = fill_in_defaults(e, err)) || (status = open_sets(e, &work->memory, err)))
        return status;
    const size_t tests = clift_image_set_size(&e->test), training = clift_image_set_size(&e->train);
    snprintf(work->amount, sizeof work->amount,
             e->train.images ? "%zu image%s, and %zu to train the probes" : "%zu image%s", tests,
             tests == 1 ? "" : "s", training);
    work->samples = tests + training;
    work->settings = clift_eval_settings_save(e->job->model, &e->options);
    clift_record_assumptions(work, uses_classifier(e));
    if (clift_images_split(e->test.images))
        clift_work_record_reading(work, "split",
                                  clift_json_text(clift_images_split(e->test.images)));
    status = clift_embedder_open(&e->embedder, work, err);
    work->finish_threads = e->options.threads;
    return status ? status : write_lists(e, &work->lists, err);
}

static void close_eval(void *state)
{
    eval_job *e = state;
    clift_embedder_release(&e->embedder);
    clift_images_close(e->train.images);
    clift_images_close(e->test.images);
}

const clift_job_type clift_eval_type = {
    .name = "eval",
    .activity = "evaluating",
    .results = "@(embeddings.h5|metrics.json|predictions.tsv|skipped.tsv)",
    .state_size = sizeof(eval_job),
    .open = open_eval,
    .close = close_eval,
    .advise = advise,
    .make_scratch = clift_embedder_scratch,
    .compute = clift_embed_block,
    .finish = clift_eval_finish,
    .report = clift_gather_evaluation,
};
