/* variant-scorer's file names. Many of its runs share a folder, so each works in one of its own. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "clift/variants.h"
#include "model/model.h"
#include "run/record.h"
#include "run/workspace.h"

static const char *const RESULTS[] = {
    "skipped.tsv",
    "peak_scores.skipped.tsv",
    "peak_scores.tsv",
    "variant_scores.shuffled.tsv",
    "variant_predictions.h5",
    CLIFT_RECORD,
    "variant_scores.tsv", /* last, since pipelines take it as the sign of success */
};

static clift_status protect_inputs(const char *prefix, const clift_variants_options *options,
                                   clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(RESULTS); i++) {
        const clift_path path = clift_path_of("%s.%s", prefix, RESULTS[i]);
        if (clift_is_same_file(path.text, options->variants) ||
            clift_is_same_file(path.text, options->peaks))
            return clift_fail(err, CLIFT_EINVAL,
                              "a result would replace %s, which is an input; choose another prefix",
                              path.text);
    }
    return CLIFT_OK;
}

static clift_status move_results(const char *folder, const char *prefix, clift_error *err)
{
    for (size_t i = 0; i < CLIFT_COUNT(RESULTS); i++) {
        const clift_path from = clift_path_in(folder, RESULTS[i]);
        const clift_path to = clift_path_of("%s.%s", prefix, RESULTS[i]);
        if (clift_path_exists("%s", from.text) && rename(from.text, to.text))
            return clift_fail(err, CLIFT_EIO, "cannot rename %s to %s: %s", from.text, to.text,
                              strerror(errno));
    }
    rmdir(folder);
    return CLIFT_OK;
}

clift_status clift_variant_scorer(const clift_job *job, const clift_variants_options *options,
                                  clift_error *err)
{
    if (!job->output || job->shard_count || options->explain ||
        (job->model && job->model->info.fold_count > 1))
        return clift_fail(err, CLIFT_EINVAL,
                          "variant-scorer's files need a prefix, and cannot hold folds, "
                          "shards or explanations; take one model, or use clift variants");

    clift_variants_options legacy = *options;
    clift_job inner = *job;
    const clift_path folder = clift_path_of("%s" CLIFT_INTERIM_SUFFIX, job->output);
    clift_status status = protect_inputs(job->output, options, err);

    legacy.legacy_layout = true;
    inner.output = folder.text;
    inner.overwrite = true; /* which still resumes work of the same settings */
    if (!status && !(status = clift_variants_job(&inner, &legacy, err)) &&
        !(status = move_results(folder.text, job->output, err)))
        clift_log(&job->observer, CLIFT_NOTE, "the results are now %s.*", job->output);
    return status;
}
