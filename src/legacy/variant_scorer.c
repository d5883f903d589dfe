/* variant-scorer's file names. Many of its runs share a folder, so each works in one of its own. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/sized_options.h"
#include "clift/run.h"
#include "legacy/interim.h"
#include "legacy/variant_files.h"
#include "model/model.h"
#include "run/record.h"

typedef enum {
    ADDED,     /* by clift, and named after the run */
    KEPT,      /* by every script that has it */
    CONVERTED, /* by every script but variant_scoring.py */
} result_kind;

static const struct {
    const char *name;
    result_kind kind;
} RESULTS[] = {
    {"skipped.tsv", ADDED},
    {"peak_scores.skipped.tsv", ADDED},
    {"peak_scores.tsv", KEPT},
    {"variant_scores.shuffled.tsv", KEPT},
    {CLIFT_PREDICTIONS_FILE, CONVERTED},
    {CLIFT_RECORD, ADDED},
    {CLIFT_SCORES_TABLE, CONVERTED}, /* last, since pipelines take it as the sign of success */
};

typedef struct {
    const clift_variant_script_options *options;
    const char *prefix, *stem;
    clift_path folder; /* the prefix is this and the stem; only `convert` needs them */
    clift_path name;   /* the prefix, and what tells this run from others that share it */
    clift_interim work;
    /** Null for variant_scoring.py. */
    clift_status (*convert)(const clift_variant_files *files, clift_error *err);
} script_run;

clift_status clift_split_prefix(const char *prefix, clift_path *folder, const char **stem,
                                clift_error *err)
{
    const char *slash = strrchr(prefix, '/');
    *stem = slash ? slash + 1 : prefix;
    *folder = clift_folder_path(prefix, *stem - prefix);
    if (**stem && **stem != '.')
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "the prefix %s would make hidden files; end it with a name, as in out/k562",
                      prefix);
}

static clift_path destination(const script_run *run, size_t result)
{
    return clift_path_of("%s.%s", RESULTS[result].kind == ADDED ? run->name.text : run->prefix,
                         RESULTS[result].name);
}

static clift_status protect_inputs(const script_run *run, const char *path, clift_error *err)
{
    const clift_variants_options *options = run->options->variants;
    const clift_status status = clift_protect_input(options->variants, path, err);
    return status ? status : clift_protect_input(options->peaks, path, err);
}

static clift_status run_job(const script_run *run, const clift_job *job, clift_error *err)
{
    clift_variants_options variants = *run->options->variants;
    const clift_run_options options = {sizeof options, .variants = &variants,
                                       .columns = run->options->columns};

    variants.legacy_layout = true;
    return clift_interim_run(&run->work, *job, &options, err);
}

/* variant_scoring.py's prefix may end in a slash, and a clift_folder takes no hidden names. */
static clift_status move_results(const script_run *run, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(RESULTS); i++) {
        if (RESULTS[i].kind == CONVERTED && run->convert)
            continue;
        const clift_path staged = clift_path_in(run->work.guard.path, RESULTS[i].name);
        const clift_path to = destination(run, i);
        int cause = clift_interim_link(&run->work, RESULTS[i].name, staged.text);
        if (!cause && rename(staged.text, to.text))
            cause = errno;
        if (cause && cause != ENOENT)
            return clift_fail(err, CLIFT_EIO, "cannot write %s: %s", to.text, strerror(cause));
    }
    return CLIFT_OK;
}

static clift_status convert_results(const script_run *run, const clift_job *job, clift_error *err)
{
    clift_variant_files files = {.job = job, .options = run->options, .stem = run->stem};
    clift_status status = clift_interim_stage(&run->work, run->folder.text, &files.folder, err);
    const char *name;

    if (!status)
        status = run->convert(&files, err);
    for (size_t i = 0; !status && (name = clift_folder_claim_at(files.folder, i)); i++)
        status = protect_inputs(
            run, clift_path_of("%s%s", run->prefix, name + strlen(files.stem)).text, err);
    if (!status && !(status = move_results(run, err)))
        status = clift_folder_publish(files.folder, err);
    clift_folder_free(files.folder);
    return status;
}

static script_run plan_run(const char *prefix, const clift_variant_script_options *options)
{
    const char *chromosome = options->variants->chromosome;
    script_run run = {.options = options, .prefix = prefix};

    if (options->variants->explain) {
        run.name = clift_path_of("%s.variant_shap", prefix);
        run.convert = clift_write_variant_shap;
    } else if (options->per_chromosome) {
        run.name = clift_path_of("%s.%s", prefix, chromosome ? chromosome : "per_chrom");
        run.convert = clift_write_per_chromosome;
    } else {
        run.name = clift_path_of("%s", prefix);
    }
    return run;
}

clift_status clift_variant_script(const clift_job *job, const clift_variant_script_options *given,
                                  clift_error *err)
{
    clift_variant_script_options options;

    if (clift_copy_sized_options(&options, sizeof options, given, err))
        return CLIFT_EINVAL;
    if (!job->output || !options.variants || job->shard_count ||
        (job->model && job->model->info.fold_count > 1))
        return clift_fail(err, CLIFT_EINVAL,
                          "variant-scorer's files need a prefix and variants, and cannot hold "
                          "folds or shards; take one model, or use clift variants");

    script_run run = plan_run(job->output, &options);
    clift_job inner = *job;
    clift_status status =
        run.convert ? clift_split_prefix(run.prefix, &run.folder, &run.stem, err) : CLIFT_OK;

    inner.output = run.work.path.text;
    for (size_t i = 0; !status && i < CLIFT_COUNT(RESULTS); i++)
        if (RESULTS[i].kind != CONVERTED || !run.convert)
            status = protect_inputs(&run, destination(&run, i).text, err);
    if (!status && !(status = clift_interim_open(&run.work, run.name.text, &job->observer, err)) &&
        !(status = run_job(&run, job, err)))
        status = run.convert ? convert_results(&run, &inner, err) : move_results(&run, err);
    clift_interim_close(&run.work, !status, &job->observer);
    if (!status)
        clift_log(&job->observer, CLIFT_NOTE, "the results are now %s.*", run.prefix);
    return status;
}

clift_status clift_variant_scorer(const clift_job *job, const clift_variants_options *options,
                                  clift_error *err)
{
    if (options->explain)
        return clift_fail(
            err, CLIFT_EINVAL,
            "variant_scoring.py's files cannot hold explanations; use clift variants");
    return clift_variant_script(
        job,
        &(clift_variant_script_options){sizeof(clift_variant_script_options), .variants = options},
        err);
}
