/* The ism job: a file for each head, of the effect of every substitution in a window. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/safe_name.h"
#include "engine/mutator.h"
#include "genome/bases.h"
#include "jobs/dna_job.h"
#include "jobs/predicted.h"
#include "run/record.h"

enum { DELTA, HYP_SCORES, INPUT_SEQS, DEVIATIONS, SERIES };

typedef struct {
    const clift_job *job;
    const clift_ism_options *options;
    clift_dna_inputs inputs;
    clift_mutator *mutator;
    size_t row_cells; /* window x 4 */

    float *series[SERIES]; /* room for a batch for each worker; null if it is not wanted */
    clift_dataset datasets[SERIES];
    clift_name_buffer names[CLIFT_MAX_HEADS];
    clift_file_layout files[CLIFT_MAX_HEADS + 1];
    int file_count;
    clift_predicted predicted;
} ism_job;

static float *row_of(const ism_job *ism, int series, int worker, int row)
{
    const size_t place = (size_t)worker * ism->mutator->batch_rows + row;
    return ism->series[series] ? ism->series[series] + place * ism->row_cells : NULL;
}

/* Each base against the mean of the four, so that a base whose loss lowers the target scores
 * above zero, as a contribution does. */
static void centre(const float *delta, size_t cells, float *scores)
{
    for (size_t first = 0; first < cells; first += CLIFT_ACGT) {
        double sum = 0;
        for (size_t i = first; i < first + CLIFT_ACGT; i++)
            sum += delta[i];
        for (size_t i = first; i < first + CLIFT_ACGT; i++)
            scores[i] = (float)(delta[i] - sum / CLIFT_ACGT);
    }
}

static clift_status store_head(const ism_job *ism, clift_block block, int head, clift_error *err)
{
    const int worker = block.worker;
    const void *values[SERIES];

    for (int row = 0; row < block.count; row++) {
        float *delta = row_of(ism, DELTA, worker, row);
        if (!clift_mutator_deltas(ism->mutator, worker, row, head, delta,
                                  row_of(ism, DEVIATIONS, worker, row)))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: line %" PRId64 ": a substitution makes the model's results "
                              "overflow; check its weights and controls",
                              ism->job->fasta ? ism->job->fasta : ism->job->regions,
                              clift_samples_at(ism->inputs.rows, block.first + row).line);
        centre(delta, ism->row_cells, row_of(ism, HYP_SCORES, worker, row));
    }
    for (int series = 0; series < SERIES; series++)
        values[series] = row_of(ism, series, worker, 0);
    return clift_block_store(block, head, values, err);
}

static void write_one_hot(const ism_job *ism, clift_block block)
{
    int8_t *one_hot = (int8_t *)row_of(ism, INPUT_SEQS, block.worker, 0);
    for (int row = 0; row < block.count; row++)
        clift_one_hot(clift_mutator_bases(ism->mutator, block.worker, row),
                      ism->row_cells / CLIFT_ACGT, one_hot + row * ism->row_cells);
}

static void read_output(const void *engine, int worker, int row, int output, float *mean)
{
    clift_engine_output(engine, worker, row, output, mean);
}

static clift_status mutate_block(void *context, clift_block block, clift_error *err)
{
    const ism_job *ism = context;
    const clift_engine *engine = ism->mutator->engine;
    const clift_tray *tray = &engine->trays[block.worker];
    const int heads = clift_mutator_head_count(ism->mutator);
    clift_status status;

    if ((status = clift_dna_inputs_load(&ism->inputs, block.first, block.count, tray, err)) ||
        (status = clift_compute_windows(ism->job, &ism->inputs, engine, block, err)) ||
        (status = clift_mutate(ism->mutator, block.worker, block.count, err)))
        return status;
    write_one_hot(ism, block);
    for (int head = 0; !status && head < heads; head++)
        status = store_head(ism, block, head, err);
    if (!status && ism->predicted.model)
        status = clift_predicted_store(&ism->predicted, block, heads, read_output, engine, err);
    return status;
}

static clift_status lay_out_files(ism_job *ism, clift_error *err)
{
    static const char *const names[SERIES] = {[DELTA] = "delta",
                                              [HYP_SCORES] = "hyp_scores",
                                              [INPUT_SEQS] = "input_seqs",
                                              [DEVIATIONS] = "delta_sd"};
    const clift_mutator *mutator = ism->mutator;
    const clift_model_info *model = &ism->job->model->info;
    const int window = clift_mutator_window(mutator);
    const int count = mutator->fold_count > 1 ? SERIES : DEVIATIONS;
    const size_t rows = (size_t)mutator->workers * mutator->batch_rows;
    const clift_stored_type scores =
        ism->options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;

    ism->row_cells = (size_t)window * CLIFT_ACGT;
    for (int series = 0; series < count; series++) {
        const clift_stored_type type = series == INPUT_SEQS ? CLIFT_STORED_INT8 : scores;
        ism->datasets[series] = (clift_dataset){names[series], type, 2, {window, CLIFT_ACGT}};
        if (!(ism->series[series] = calloc(rows * ism->row_cells, sizeof(float))))
            return clift_out_of_memory(err);
    }
    for (int head = 0; head < clift_mutator_head_count(mutator); head++) {
        ism->names[head] = clift_safe_name("", clift_mutator_head_name(mutator, head), "_ism.h5");
        ism->files[ism->file_count++] =
            (clift_file_layout){ism->names[head].text, 0, ism->datasets, count, window};
    }
    if (!model->profile_length)
        return CLIFT_OK;
    const clift_status status =
        clift_predicted_open(&ism->predicted, model, mutator->workers, mutator->batch_rows, err);
    ism->files[ism->file_count++] = ism->predicted.layout;
    return status;
}

static void advise(void *context)
{
    const ism_job *ism = context;
    clift_advise_on_heads(ism->job, ism->options->task, ism->options->per_strand);
}

static json_t *settings_of(const ism_job *ism)
{
    const clift_ism_options *options = ism->options;
    json_t *names = json_array();
    for (int head = 0; head < clift_mutator_head_count(ism->mutator); head++)
        names =
            clift_json_append(names, clift_json_text(clift_mutator_head_name(ism->mutator, head)));
    return json_pack("{so si sb si sb ss}", "heads", names, "task", options->task, "per_strand",
                     options->per_strand, "window", clift_mutator_window(ism->mutator), "full",
                     options->full, "dtype", options->float32 ? "float32" : "float16");
}

static clift_status run(ism_job *ism, clift_error *err)
{
    const int window = clift_mutator_window(ism->mutator);
    const int heads = clift_mutator_head_count(ism->mutator);
    char amount[64];
    snprintf(amount, sizeof amount, " x %d position%s x %d head%s", window, window == 1 ? "" : "s",
             heads, heads == 1 ? "" : "s");
    const clift_work work = {.command = "ism",
                             .activity = "mutating",
                             .amount = amount,
                             .workers = ism->mutator->workers,
                             .batch_rows = ism->mutator->batch_rows,
                             .settings = settings_of(ism),
                             .files = ism->files,
                             .file_count = ism->file_count,
                             .advise = advise,
                             .compute = mutate_block,
                             .context = ism};
    return clift_run_on_windows(ism->job, &ism->inputs, work, err);
}

clift_status clift_ism_job(const clift_job *job, const clift_ism_options *options, clift_error *err)
{
    ism_job ism = {.job = job, .options = options};
    clift_span window;
    int batch_rows;
    clift_status status;

    if ((status = clift_work_begin(job, &batch_rows, err)) ||
        (status = clift_choose_window(job->model, options, &window, err)))
        return status;
    ism.inputs.tile = window.end - window.begin;
    if (!(status = clift_dna_inputs_open(job, CLIFT_SMOOTHED_COUNTS_SUMMED, &ism.inputs, err)) &&
        !(status = clift_mutator_start(job->model, job->device, options, ism.inputs.count,
                                       batch_rows, &ism.mutator, err)) &&
        !(status = lay_out_files(&ism, err)))
        status = run(&ism, err);
    clift_predicted_release(&ism.predicted);
    for (int series = 0; series < SERIES; series++)
        free(ism.series[series]);
    clift_mutator_close(ism.mutator);
    clift_dna_inputs_release(&ism.inputs);
    return status;
}
