/* The shap job: a file of hypothetical scores for each head. */
#include <inttypes.h>

#include "base/log.h"
#include "engine/scores.h"
#include "engine/standard_errors.h"
#include "engine/unshuffled.h"
#include "genome/bases.h"
#include "jobs/dna_job.h"
#include "jobs/head_files.h"
#include "jobs/jobs.h"
#include "tools/report/content.h"
#include "tools/tracks/tracks.h"

/* The last two datasets are optional. */
enum { HYP_SCORES, INPUT_SEQS, DEVIATIONS, MOST_DATASETS = 4 };

typedef struct {
    clift_dna_job dna;
    const clift_shap_job_options *options;
    clift_dataset datasets[MOST_DATASETS];
    int dataset_count;
} shap_job;

/* How well contributions add up, over some samples. */
typedef struct {
    double worst_error;
    int64_t worst_line, worst_head, beyond_tolerance;
} sum_report;

/* A block's notes end with its report. Before that, each sample that equals its shuffles has a
 * report with its line and this error, which no sum can have. */
enum { UNSHUFFLED = -2, REPORT_BYTES = 32 };

static void write_report(sum_report report, FILE *notes)
{
    uint8_t bytes[REPORT_BYTES], *at = clift_put_double(bytes, report.worst_error);
    at = clift_put_fixed(at, report.worst_line, 8);
    at = clift_put_fixed(at, report.worst_head, 8);
    clift_put_fixed(at, report.beyond_tolerance, 8);
    fwrite(bytes, 1, sizeof bytes, notes);
}

static clift_status read_report(const clift_finish *finish, sum_report *report, clift_error *err)
{
    uint8_t bytes[REPORT_BYTES];
    clift_cursor cursor = {bytes, .left = sizeof bytes};
    const clift_status status = clift_read_notes(finish, bytes, sizeof bytes, err);

    if (status)
        return status;
    report->worst_error = clift_take_double(&cursor);
    report->worst_line = (int64_t)clift_take_fixed(&cursor, 8);
    report->worst_head = (int64_t)clift_take_fixed(&cursor, 8);
    report->beyond_tolerance = (int64_t)clift_take_fixed(&cursor, 8);
    return CLIFT_OK;
}

static void add_files(shap_job *shap, clift_work *work)
{
    const clift_engine *engine = shap->dna.engine;
    const int length = clift_engine_scored_length(engine);
    const clift_stored_type type =
        shap->options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    clift_dataset *next = shap->datasets;

    *next++ = (clift_dataset){"hyp_scores", type, 2, {length, CLIFT_ACGT}};
    *next++ = (clift_dataset){"input_seqs", CLIFT_STORED_INT8, 2, {length, CLIFT_ACGT}};
    if (engine->fold_count > 1)
        *next++ = (clift_dataset){"hyp_scores_sd", type, 2, {length, CLIFT_ACGT}};
    if (shap->options->standard_errors)
        *next++ = (clift_dataset){"standard_errors", type, 1, {length}};
    shap->dataset_count = (int)(next - shap->datasets);
    clift_add_head_files(
        work, engine,
        (clift_file_layout){"_scores.h5", shap->datasets, shap->dataset_count, .width = length});
    clift_add_predicted_file(work);
}

static clift_status open_shap(void *state, clift_work *work, clift_error *err)
{
    shap_job *shap = state;
    clift_dna_job *dna = &shap->dna;
    const clift_shap_job_options *options = shap->options = work->options;
    clift_engine_setup setup = {.options = clift_options_for_shap(&options->shap, 0)};
    clift_status status;

    setup.options.standard_errors = options->standard_errors;
    setup.options.outputs = work->job->model->profile_outputs;
    /* bpnet-shap leaves the count of a smoothed control at zero. */
    if ((status = clift_dna_job_open(dna, work, CLIFT_SMOOTHED_COUNTS_ZERO, err)) ||
        (options->stand_ins &&
         (status = clift_dna_inputs_replace_bases(&dna->inputs, options->stand_ins,
                                                  &work->job->observer, err))) ||
        (status = clift_dna_job_start(dna, work, setup, err)))
        return status;
    add_files(shap, work);
    clift_add_to_amount(work, " x ", options->shap.shuffles, "shuffle");
    clift_add_to_amount(work, " x ", dna->engine->heads->count, "head");
    work->settings =
        json_pack("{so si sb si sI ss sb}", "heads", clift_head_names(dna->engine->heads), "task",
                  options->shap.task, "per_strand", options->shap.per_strand, "shuffles",
                  options->shap.shuffles, "seed", (json_int_t)options->shap.seed, "dtype",
                  options->float32 ? "float32" : "float16", "stderr", options->standard_errors);
    return CLIFT_OK;
}

static void merge(sum_report *total, sum_report part)
{
    const int64_t beyond = total->beyond_tolerance + part.beyond_tolerance;
    if (part.worst_error > total->worst_error)
        *total = part;
    total->beyond_tolerance = beyond;
}

static clift_status store_head(const shap_job *shap, clift_block block, int head, sum_report *sums,
                               clift_error *err)
{
    const clift_batch *batch = clift_dna_job_batch(&shap->dna, block);
    const bool has_folds = batch->engine->fold_count > 1;

    for (int sample = 0; sample < block.count; sample++) {
        const clift_sum_check check = clift_batch_scores(
            batch, head, sample, clift_block_values(block, head, HYP_SCORES, sample),
            has_folds ? clift_block_values(block, head, DEVIATIONS, sample) : NULL);
        const int64_t line = clift_samples_at(shap->dna.inputs.samples, block.first + sample).line;
        merge(sums, (sum_report){check.error, line, head, !check.adds_up});
        if (shap->options->standard_errors)
            clift_batch_standard_errors(
                batch, head, sample,
                clift_block_values(block, head, shap->dataset_count - 1, sample));
    }
    return clift_block_store(block, head, err);
}

static void note_unshuffled(const shap_job *shap, clift_block block)
{
    for (int sample = 0; sample < block.count; sample++)
        if (clift_batch_is_unshuffled(clift_dna_job_batch(&shap->dna, block), sample)) {
            const clift_sample where =
                clift_samples_at(shap->dna.inputs.samples, block.first + sample);
            write_report((sum_report){UNSHUFFLED, .worst_line = where.line}, block.notes);
        }
}

static clift_status score_block(void *state, clift_block block, clift_error *err)
{
    const shap_job *shap = state;
    const clift_engine *engine = shap->dna.engine;
    clift_batch *batch = clift_dna_job_batch(&shap->dna, block);
    sum_report sums = {.worst_error = -1};
    clift_status status;

    if ((status = clift_dna_job_load(&shap->dna, block, err)))
        return status;
    clift_one_hot(batch->bases, (size_t)block.count * clift_engine_scored_length(engine),
                  clift_block_values(block, 0, INPUT_SEQS, 0));
    clift_batch_shuffle(batch);
    note_unshuffled(shap, block);
    status = clift_dna_job_compute(&shap->dna, block, err);
    for (int head = 0; !status && head < engine->heads->count; head++)
        status = store_head(shap, block, head, &sums, err);
    write_report(sums, block.notes);
    return status ? status : clift_store_predicted(block, batch, err);
}

static clift_status report_sums(const clift_finish *finish, clift_error *err)
{
    sum_report sums = {.worst_error = -1};
    size_t unshuffled = 0;
    int64_t first_unshuffled = 0;

    for (size_t i = 0; i < finish->notes_size / REPORT_BYTES; i++) {
        sum_report part;
        const clift_status status = read_report(finish, &part, err);
        if (status)
            return status;
        if (part.worst_error != UNSHUFFLED)
            merge(&sums, part);
        else if (unshuffled++ == 0)
            first_unshuffled = part.worst_line;
    }
    clift_warn_of_unshuffled(finish->observer, unshuffled, first_unshuffled);

    const json_t *heads = json_object_get(finish->settings, "heads");
    const char *head = json_string_value(json_array_get(heads, sums.worst_head));
    clift_log(finish->observer, CLIFT_NOTE,
              "contributions add up to within %.1e (worst: line %" PRId64 ", %s)", sums.worst_error,
              sums.worst_line, head ? head : "?");
    clift_warn_of_sums(finish->observer, sums.beyond_tolerance);
    return json_object_set_new(finish->record, "worst_sum_error", json_real(sums.worst_error))
               ? clift_out_of_memory(err)
               : CLIFT_OK;
}

static void close_shap(void *state)
{
    const clift_dna_job *dna = state;
    if (dna->engine && dna->job->shard_count) /* a shard never comes to `finish` */
        clift_warn_of_unshuffled(&dna->job->observer, clift_engine_unshuffled_count(dna->engine),
                                 0);
    clift_dna_job_close(state);
}

const clift_job_type clift_shap_type = {
    .name = "shap",
    .activity = "scoring",
    .results = "@(*_scores.@(h5|bw)|" CLIFT_PREDICTED "|" CLIFT_DNA_LISTS ")",
    .state_size = sizeof(shap_job),
    .open = open_shap,
    .close = close_shap,
    .advise = clift_dna_job_advise,
    .compute = score_block,
    .checksum = clift_dna_job_checksum,
    .finish = report_sums,
    .add_tracks = clift_add_missing_tracks,
    .report = clift_gather_scores,
};
