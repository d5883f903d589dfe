/* chrombpnet contribs_bw: the shap job's scores, with bases before positions. */
#include <string.h>

#include "base/util.h"
#include "legacy/bigwigs.h"
#include "legacy/deepdish.h"
#include "model/model.h"

static clift_status write_scores(clift_legacy_run *run, const char *file, const char *name,
                                 clift_error *err)
{
    const clift_scores_source source = {.folder = run->work.path.text,
                                        .file = file,
                                        .rows = run->peaks.count,
                                        .length = run->model->sequence_length,
                                        .pair_count = 1,
                                        .pairs = {{"hyp_scores", "input_seqs"}}};
    clift_table *table;
    clift_status status =
        clift_deepdish_write_scores(&source, run->folder, name, &run->job.observer, &table, err);
    if (!status)
        status = clift_table_finish(table, err);
    clift_table_free(table);
    return status;
}

clift_status clift_chrombpnet_contribs(const clift_job *job, const clift_legacy_options *legacy,
                                       const char *heads, clift_error *err)
{
    static const char *const HEADS[] = {"counts", "profile"};
    const char *prefix = legacy->prefix;
    clift_shap_job_options settings = {.shap = CLIFT_SHAP_DEFAULTS};
    clift_legacy_run run = {0};
    clift_status status;

    settings.shap.heads = heads;
    if ((status = clift_chrombpnet_open(&run, job, legacy, clift_named("%s.interpret", prefix).text,
                                        err)) ||
        (status = clift_legacy_list_peaks(
             &run, clift_named("%s.interpreted_regions.bed", prefix).text, 0, err)) ||
        (status =
             clift_legacy_record(&run, clift_named("%s.interpret.args.json", prefix).text, err)) ||
        (status = clift_legacy_prepare_job(&run, true, err)))
        return clift_legacy_finish(&run, status, err);
    status = clift_legacy_run_job(&run, (clift_run_options){.shap = &settings}, err);

    for (size_t head = 0; !status && head < CLIFT_COUNT(HEADS); head++) {
        const clift_name_buffer source = clift_named("%s_scores.h5", HEADS[head]);
        const clift_name_buffer bigwig = clift_named("%s.%s_scores.bw", prefix, HEADS[head]);
        if (strstr(heads, HEADS[head]) &&
            !(status = write_scores(&run, source.text,
                                    clift_named("%s.%s", prefix, source.text).text, err)))
            status = clift_legacy_write_track(
                &run, (clift_legacy_track){.source = source.text, .bigwig = bigwig.text}, err);
    }
    return clift_legacy_finish(&run, status, err);
}
