/* chrombpnet contribs_bw: the shap job's scores, with bases before positions. */
#include <string.h>

#include "base/util.h"
#include "legacy/bigwigs.h"
#include "model/model.h"

enum { RAW, SHAP, PROJECTED, DATASETS };

typedef struct {
    size_t length;
    clift_h5_input *source;
    clift_table *table;
    clift_table_batch *batch;
    float *scores, *one_hot; /* as read */
    float *shap, *projected;
    int8_t *raw;
} transposition;

static clift_status transpose_row(const transposition *t, size_t row, clift_error *err)
{
    const void *values[DATASETS] = {[RAW] = t->raw, [SHAP] = t->shap, [PROJECTED] = t->projected};
    clift_status status;

    if ((status = clift_h5_input_floats(t->source, "hyp_scores", row, 1, t->scores, err)) ||
        (status = clift_h5_input_floats(t->source, "input_seqs", row, 1, t->one_hot, err)))
        return status;
    for (size_t base = 0; base < CLIFT_ACGT; base++)
        for (size_t i = 0; i < t->length; i++) {
            const size_t from = i * CLIFT_ACGT + base, to = base * t->length + i;
            t->raw[to] = (int8_t)t->one_hot[from];
            t->shap[to] = t->scores[from];
            t->projected[to] = t->raw[to] ? t->scores[from] : 0;
        }
    status = clift_table_batch_encode(t->batch, row, 1, values, err);
    return status ? status : clift_table_append(t->table, t->batch, err);
}

static clift_status write_scores(clift_legacy_run *run, const char *source, const char *name,
                                 clift_error *err)
{
    const size_t length = run->model->sequence_length, cells = length * CLIFT_ACGT;
    const size_t samples = run->peaks.count;
    const clift_dataset datasets[DATASETS] = {
        [RAW] = {"raw/seq", CLIFT_STORED_INT8, 2, {CLIFT_ACGT, length}},
        [SHAP] = {"shap/seq", CLIFT_STORED_FLOAT16, 2, {CLIFT_ACGT, length}},
        [PROJECTED] = {"projected_shap/seq", CLIFT_STORED_FLOAT16, 2, {CLIFT_ACGT, length}},
    };
    float *floats = clift_allocate(&run->memory, 4 * cells, sizeof *floats);
    int8_t *raw = clift_allocate(&run->memory, cells, sizeof *raw);
    if (run->memory.failed)
        return clift_out_of_memory(err);
    transposition t = {length,
                       .scores = floats,
                       .one_hot = floats + cells,
                       .shap = floats + 2 * cells,
                       .projected = floats + 3 * cells,
                       .raw = raw};
    clift_status status;
    if (!(status = clift_h5_input_open_in(run->work.text, source, &t.source, err)) &&
        !(status =
              clift_table_create(run->folder, name, samples, datasets, DATASETS, &t.table, err)))
        status = clift_table_batch_create(t.table, 1, &t.batch, err);
    for (size_t row = 0; !status && row < samples; row++)
        if (!(status = clift_log_progress(&run->job.observer, "converting", row, samples, err)))
            status = transpose_row(&t, row, err);
    if (!status)
        status = clift_table_finish(t.table, err);
    clift_table_batch_free(t.batch);
    clift_table_free(t.table);
    clift_h5_input_close(t.source);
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
