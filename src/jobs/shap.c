/* The shap job: a file of hypothetical scores for each head. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/safe_name.h"
#include "genome/bases.h"
#include "jobs/dna_job.h"
#include "jobs/predicted.h"
#include "run/finish.h"
#include "run/record.h"

enum { HYP_SCORES, INPUT_SEQS, DEVIATIONS, STANDARD_ERRORS, SERIES };

/* How well contributions add up, over some rows. Each block leaves one as its notes. */
typedef struct {
    double worst_error;
    int64_t worst_line, worst_head, beyond_tolerance;
} sum_report;

typedef struct {
    const clift_job *job;
    const clift_shap_job_options *options;
    clift_dna_inputs inputs;
    clift_engine *engine;
    size_t length;

    /* Room for a batch of each series that is wanted, for each worker; else null. */
    float *series[SERIES];
    clift_dataset datasets[SERIES];
    clift_name_buffer names[CLIFT_MAX_HEADS];
    clift_file_layout files[CLIFT_MAX_HEADS + 1];
    int file_count;
    clift_predicted predicted;
} shap_job;

static void merge(sum_report *total, sum_report part)
{
    const int64_t beyond = total->beyond_tolerance + part.beyond_tolerance;
    if (part.worst_error > total->worst_error)
        *total = part;
    total->beyond_tolerance = beyond;
}

/* Rounding errors grow with the terms, and the change itself is known only to a few places. */
static bool adds_up(clift_sum_check check, clift_precision precision)
{
    const double tolerance = precision == CLIFT_PRECISION_FAST ? 1e-2 : 1e-4;
    return check.error <= tolerance * (1 + check.magnitude);
}

static size_t row_cells(const shap_job *shap, int series)
{
    return shap->length * (series == STANDARD_ERRORS ? 1 : CLIFT_ACGT);
}

static float *row_of(const shap_job *shap, int series, int worker, int row)
{
    const size_t place = (size_t)worker * shap->engine->batch_rows + row;
    return shap->series[series] ? shap->series[series] + place * row_cells(shap, series) : NULL;
}

static clift_status store_head(const shap_job *shap, clift_block block, int head, sum_report *sums,
                               clift_error *err)
{
    const int worker = block.worker;
    const void *values[SERIES];

    for (int row = 0; row < block.count; row++) {
        const clift_sum_check check = clift_engine_scores(shap->engine, worker, row, head,
                                                          row_of(shap, HYP_SCORES, worker, row),
                                                          row_of(shap, DEVIATIONS, worker, row));
        merge(sums,
              (sum_report){check.error, clift_samples_at(shap->inputs.rows, block.first + row).line,
                           head, !adds_up(check, shap->job->device->precision)});
        if (shap->series[STANDARD_ERRORS])
            clift_engine_standard_errors(shap->engine, worker, block.count, row, head,
                                         row_of(shap, STANDARD_ERRORS, worker, row));
    }
    for (int series = 0, count = 0; series < SERIES; series++)
        if (shap->series[series])
            values[count++] = row_of(shap, series, worker, 0);
    return clift_block_store(block, head, values, err);
}

static void read_output(const void *engine, int worker, int row, int output, float *mean)
{
    clift_engine_output(engine, worker, row, output, mean);
}

static clift_status score_block(void *context, clift_block block, clift_error *err)
{
    const shap_job *shap = context;
    const clift_engine *engine = shap->engine;
    const clift_tray *tray = &engine->trays[block.worker];
    const int heads = engine->heads->count;
    int8_t *one_hot = (int8_t *)row_of(shap, INPUT_SEQS, block.worker, 0);
    sum_report sums = {.worst_error = -1};
    clift_status status;

    if ((status = clift_dna_inputs_load(&shap->inputs, block.first, block.count, tray, err)))
        return status;
    clift_one_hot(tray->bases, block.count * shap->length, one_hot);
    clift_engine_shuffle(engine, block.worker, block.count);
    status = clift_compute_windows(shap->job, &shap->inputs, engine, block, err);
    for (int head = 0; !status && head < heads; head++)
        status = store_head(shap, block, head, &sums, err);
    if (!status && shap->predicted.model)
        status = clift_predicted_store(&shap->predicted, block, heads, read_output, engine, err);
    fwrite(&sums, sizeof sums, 1, block.notes);
    return status;
}

clift_status clift_shap_finish(const clift_finish *finish, clift_error *err)
{
    sum_report sums = {.worst_error = -1};
    for (sum_report part; fread(&part, sizeof part, 1, finish->notes);)
        merge(&sums, part);

    const json_t *heads = json_object_get(finish->settings, "heads");
    const char *head = json_string_value(json_array_get(heads, sums.worst_head));
    clift_log(finish->observer, CLIFT_NOTE,
              "contributions add up to within %.1e (worst: line %" PRId64 ", %s)", sums.worst_error,
              sums.worst_line, head ? head : "?");
    if (sums.beyond_tolerance)
        clift_log(finish->observer, CLIFT_WARNING,
                  "%" PRId64
                  " sums miss by more than rounding should; treat these scores with care",
                  sums.beyond_tolerance);
    return json_object_set_new(finish->record, "worst_sum_error", json_real(sums.worst_error))
               ? clift_out_of_memory(err)
               : CLIFT_OK;
}

static clift_status lay_out_files(shap_job *shap, clift_error *err)
{
    const clift_engine *engine = shap->engine;
    const clift_model_info *model = &engine->model->info;
    const size_t length = shap->length = model->sequence_length;
    const size_t rows = (size_t)engine->workers * engine->batch_rows;
    const clift_stored_type type =
        shap->options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    const clift_dataset all[SERIES] = {
        [HYP_SCORES] = {"hyp_scores", type, 2, {length, CLIFT_ACGT}},
        [INPUT_SEQS] = {"input_seqs", CLIFT_STORED_INT8, 2, {length, CLIFT_ACGT}},
        [DEVIATIONS] = {"hyp_scores_sd", type, 2, {length, CLIFT_ACGT}},
        [STANDARD_ERRORS] = {"standard_errors", type, 1, {length}},
    };
    const bool wanted[SERIES] = {true, true, engine->fold_count > 1,
                                 shap->options->standard_errors};
    int count = 0;

    for (int series = 0; series < SERIES; series++) {
        if (!wanted[series])
            continue;
        if (!(shap->series[series] = calloc(rows * row_cells(shap, series), sizeof(float))))
            return clift_out_of_memory(err);
        shap->datasets[count++] = all[series];
    }
    for (int head = 0; head < engine->heads->count; head++) {
        shap->names[head] = clift_safe_name("", engine->heads->names[head], "_scores.h5");
        shap->files[shap->file_count++] =
            (clift_file_layout){shap->names[head].text, 0, shap->datasets, count, (int)length};
    }
    if (!model->profile_length)
        return CLIFT_OK;
    const clift_status status =
        clift_predicted_open(&shap->predicted, model, engine->workers, engine->batch_rows, err);
    shap->files[shap->file_count++] = shap->predicted.layout;
    return status;
}

static void advise(void *context)
{
    const shap_job *shap = context;
    clift_advise_on_heads(shap->job, shap->options->shap.task, shap->options->shap.per_strand);
}

static json_t *settings_of(const shap_job *shap)
{
    const clift_shap_job_options *options = shap->options;
    const clift_heads *heads = shap->engine->heads;
    json_t *names = json_array();
    for (int head = 0; head < heads->count; head++)
        names = clift_json_append(names, clift_json_text(heads->names[head]));
    return json_pack("{so si sb si sI ss sb}", "heads", names, "task", options->shap.task,
                     "per_strand", options->shap.per_strand, "shuffles", options->shap.shuffles,
                     "seed", (json_int_t)options->shap.seed, "dtype",
                     options->float32 ? "float32" : "float16", "stderr", options->standard_errors);
}

static clift_status run(shap_job *shap, clift_error *err)
{
    const int heads = shap->engine->heads->count;
    char amount[64];
    snprintf(amount, sizeof amount, " x %d shuffles x %d head%s", shap->engine->references, heads,
             heads == 1 ? "" : "s");
    const clift_work work = {.command = "shap",
                             .activity = "scoring",
                             .amount = amount,
                             .workers = shap->engine->workers,
                             .batch_rows = shap->engine->batch_rows,
                             .settings = settings_of(shap),
                             .files = shap->files,
                             .file_count = shap->file_count,
                             .advise = advise,
                             .compute = score_block,
                             .context = shap};
    return clift_run_on_windows(shap->job, &shap->inputs, work, err);
}

clift_status clift_shap_job(const clift_job *job, const clift_shap_job_options *options,
                            clift_error *err)
{
    shap_job shap = {.job = job, .options = options};
    clift_engine_options engine = {.shap = &options->shap,
                                   .each_reference = options->standard_errors};
    clift_status status;

    /* bpnet-shap leaves the count of a smoothed control at zero. */
    if ((status = clift_work_begin(job, &engine.batch_rows, err)) ||
        (status = clift_dna_inputs_open(job, CLIFT_SMOOTHED_COUNTS_ZERO, &shap.inputs, err)) ||
        (options->stand_ins &&
         (status = clift_dna_inputs_replace_bases(&shap.inputs, options->stand_ins, err))))
        goto done;
    engine.rows = shap.inputs.count;
    if (!(status = clift_engine_start(job->model, job->device, engine, &shap.engine, err)) &&
        !(status = lay_out_files(&shap, err)))
        status = run(&shap, err);
done:
    clift_predicted_release(&shap.predicted);
    for (int series = 0; series < SERIES; series++)
        free(shap.series[series]);
    clift_engine_close(shap.engine);
    clift_dna_inputs_release(&shap.inputs);
    return status;
}
