/* variant-scorer's file names. Many of its runs share a folder, so each works in one of its own. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text.h"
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
    clift_status status = CLIFT_OK;
    for (size_t i = 0; !status && i < CLIFT_COUNT(RESULTS); i++) {
        char *path = clift_format("%s.%s", prefix, RESULTS[i]);
        if (!path)
            status = clift_out_of_memory(err);
        else if (clift_is_same_file(path, options->variants) ||
                 clift_is_same_file(path, options->peaks))
            status = clift_fail(err, CLIFT_EINVAL,
                                "a result would replace %s, which is an input; choose another "
                                "prefix",
                                path);
        free(path);
    }
    return status;
}

static clift_status move_results(const char *folder, const char *prefix, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (size_t i = 0; !status && i < CLIFT_COUNT(RESULTS); i++) {
        char *from = clift_join_path(folder, RESULTS[i]),
             *to = clift_format("%s.%s", prefix, RESULTS[i]);
        if (!from || !to)
            status = clift_out_of_memory(err);
        else if (clift_path_exists("%s", from) && rename(from, to))
            status =
                clift_fail(err, CLIFT_EIO, "cannot rename %s to %s: %s", from, to, strerror(errno));
        free(to);
        free(from);
    }
    rmdir(folder);
    return status;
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
    char *folder = clift_format("%s" CLIFT_INTERIM_SUFFIX, job->output);
    if (!folder)
        return clift_out_of_memory(err);
    clift_status status = protect_inputs(job->output, options, err);

    legacy.legacy_layout = true;
    inner.output = folder;
    inner.overwrite = true; /* which still resumes work of the same settings */
    if (!status && !(status = clift_variants_job(&inner, &legacy, err)) &&
        !(status = move_results(folder, job->output, err)))
        clift_log(&job->observer, CLIFT_NOTE, "the results are now %s.*", job->output);
    free(folder);
    return status;
}
