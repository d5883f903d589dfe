/* variant-scorer's file names. Many of its runs share a folder, so each works in one of its own. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/sized_options.h"
#include "clift/run.h"
#include "legacy/variant_files.h"
#include "model/model.h"
#include "run/record.h"
#include "run/workspace.h"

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
    const char *prefix;
    clift_path name; /* the prefix, and what tells this run from others that share it */
    clift_path work;
    /** Null for variant_scoring.py. */
    clift_status (*convert)(const clift_variant_files *files, clift_error *err);
} script_run;

static clift_status check_stem(const char *prefix, const char **stem, clift_error *err)
{
    const char *slash = strrchr(prefix, '/');
    *stem = slash ? slash + 1 : prefix;
    if (**stem && **stem != '.')
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "the prefix %s would make hidden files; end it with a name, as in out/k562",
                      prefix);
}

clift_status clift_open_prefix(const char *prefix, clift_folder **folder, const char **stem,
                               clift_error *err)
{
    const clift_status status = check_stem(prefix, stem, err);
    return status ? status
                  : clift_folder_open(clift_folder_path(prefix, *stem - prefix).text, folder, err);
}

static clift_path destination(const script_run *run, size_t result)
{
    return clift_path_of("%s.%s", RESULTS[result].kind == ADDED ? run->name.text : run->prefix,
                         RESULTS[result].name);
}

static clift_status protect_inputs(const script_run *run, const char *path, clift_error *err)
{
    const clift_variants_options *options = run->options->variants;
    bool is_input;
    clift_status status = clift_paths_match(path, options->variants, &is_input, err);

    if (!status && !is_input)
        status = clift_paths_match(path, options->peaks, &is_input, err);
    if (!is_input)
        return status;
    return clift_fail(err, CLIFT_EINVAL,
                      "a result would replace %s, which is an input; choose another prefix", path);
}

/* Overwriting still resumes unfinished work of the same settings. Finished results are kept too,
 * where only converting them is left. */
static clift_status run_job(const script_run *run, clift_job *job, clift_error *err)
{
    clift_variants_options variants = *run->options->variants;
    const clift_run_options options = {sizeof options, .variants = &variants,
                                       .columns = run->options->columns};

    variants.legacy_layout = true;
    bool is_finished;
    if (clift_path_find(clift_path_in(job->output, CLIFT_RECORD).text, &is_finished, err))
        return CLIFT_EIO;
    job->overwrite = !is_finished;
    const clift_status status = clift_run_job(job, &options, err);
    if (status != CLIFT_EINVAL || job->overwrite)
        return status;
    job->overwrite = true;
    return clift_run_job(job, &options, err);
}

static clift_status move_results(const script_run *run, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(RESULTS); i++) {
        const clift_path from = clift_path_in(run->work.text, RESULTS[i].name);
        const clift_path to = destination(run, i);
        if ((RESULTS[i].kind != CONVERTED || !run->convert) && rename(from.text, to.text) &&
            errno != ENOENT)
            return clift_fail(err, CLIFT_EIO, "cannot rename %s to %s: %s", from.text, to.text,
                              strerror(errno));
    }
    return CLIFT_OK;
}

static clift_status convert_results(const script_run *run, const clift_job *job, clift_error *err)
{
    clift_variant_files files = {.job = job, .options = run->options};
    clift_status status = clift_open_prefix(run->prefix, &files.folder, &files.stem, err);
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
    run.work = clift_path_of("%s" CLIFT_INTERIM_SUFFIX, run.name.text);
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

    const script_run run = plan_run(job->output, &options);
    clift_job inner = *job;
    const char *stem;
    clift_status status = run.convert ? check_stem(run.prefix, &stem, err) : CLIFT_OK;

    inner.output = run.work.text;
    for (size_t i = 0; !status && i < CLIFT_COUNT(RESULTS); i++)
        if (RESULTS[i].kind != CONVERTED || !run.convert)
            status = protect_inputs(&run, destination(&run, i).text, err);
    if (status || (status = run_job(&run, &inner, err)) ||
        (status = run.convert ? convert_results(&run, &inner, err) : move_results(&run, err)))
        return status;
    clift_remove_interim_folder(run.work.text, &job->observer);
    clift_log(&job->observer, CLIFT_NOTE, "the results are now %s.*", run.prefix);
    return CLIFT_OK;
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
