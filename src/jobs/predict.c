/* The predict job: every output in HDF5, and a table of the few-valued ones. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/safe_name.h"
#include "engine/fold_means.h"
#include "jobs/dna_job.h"
#include "model/profile.h"
#include "run/finish.h"

#define TABLE "predictions.tsv"

/* Wider outputs are only in the HDF5 file. */
enum { MOST_TABLE_COLUMNS = 64 };

/* One array of results, with a batch for each worker. */
typedef struct {
    clift_name_buffer name;
    size_t size; /* of a row */
    bool in_table;
    float *values;
} series;

/* One of the model's outputs. */
typedef struct {
    series *mean, *deviation; /* over the folds; the second is null for one fold */
    float *folds;             /* [worker][row][fold] */
} model_output;

typedef struct {
    const clift_job *job;
    const clift_model_info *model;
    bool rc_average;
    clift_dna_inputs inputs;
    clift_engine *engine;

    model_output *outputs;
    series *series, *profile, *totals; /* those two are null without a profile head */
    int series_count;
    clift_dataset *datasets; /* the series in order, but for the totals, which come last */
    clift_name_buffer *dataset_names;
    const void **values; /* [worker][dataset] */
    int dataset_count;
} predict_job;

static size_t place_of(const predict_job *p, int worker, int row)
{
    return (size_t)worker * p->engine->batch_rows + row;
}

static float *row_of(const predict_job *p, const series *s, int worker, int row)
{
    return s ? s->values + place_of(p, worker, row) * s->size : NULL;
}

static float *folds_of(const predict_job *p, const model_output *o, int worker, int row)
{
    return o->folds + place_of(p, worker, row) * p->model->fold_count * o->mean->size;
}

/* Runs the tray, and keeps each fold's outputs or averages them into those kept. */
static clift_status run_strand(const predict_job *p, clift_block block, bool second,
                               clift_error *err)
{
    const clift_tray *tray = &p->engine->trays[block.worker];
    const clift_status status = clift_compute_windows(p->job, &p->inputs, p->engine, block, err);

    for (int number = 0; !status && number < p->model->output_count; number++) {
        const size_t size = p->model->outputs[number].size;
        for (int row = 0; row < block.count; row++)
            for (int fold = 0; fold < p->model->fold_count; fold++) {
                float *kept = folds_of(p, &p->outputs[number], block.worker, row) + fold * size;
                const float *fresh = tray->folds[fold][number] + row * size;
                if (second)
                    clift_average_strands(p->model, number, kept, fresh);
                else
                    memcpy(kept, fresh, size * sizeof *kept);
            }
    }
    return status;
}

static void sum_up_row(const predict_job *p, int worker, int row)
{
    const clift_model_info *model = p->model;
    for (const model_output *o = p->outputs; o < p->outputs + model->output_count; o++)
        clift_fold_statistics(folds_of(p, o, worker, row), model->fold_count, o->mean->size,
                              row_of(p, o->mean, worker, row),
                              row_of(p, o->deviation, worker, row));
    if (p->profile)
        clift_expected_profile(model, row_of(p, p->outputs[model->logits_output].mean, worker, row),
                               row_of(p, p->outputs[model->logcounts_output].mean, worker, row),
                               row_of(p, p->profile, worker, row),
                               row_of(p, p->totals, worker, row));
}

static void write_table_header(const predict_job *p, FILE *table)
{
    fputs("chrom\tstart\tend", table);
    for (const series *s = p->series; s < p->series + p->series_count; s++)
        for (size_t i = 0; s->in_table && i < s->size; i++) {
            fprintf(table, "\t%s", s->name.text);
            if (s->size > 1)
                fprintf(table, "_%zu", i);
        }
    fputc('\n', table);
}

static void write_table_row(const predict_job *p, clift_block block, int row)
{
    const clift_sample where = clift_samples_at(p->inputs.rows, block.first + row);
    const int width = clift_output_width(p->model);
    const long long start = where.centre - width / 2;

    for (const char *c = where.name; *c; c++) /* a reader would take " to open a quotation */
        fputc(*c == '"' ? '\'' : *c, block.notes);
    fprintf(block.notes, "\t%lld\t%lld", start, start + width);
    for (const series *s = p->series; s < p->series + p->series_count; s++)
        for (size_t i = 0; s->in_table && i < s->size; i++)
            fprintf(block.notes, "\t%.7g", row_of(p, s, block.worker, row)[i]);
    fputc('\n', block.notes);
}

static clift_status predict_block(void *context, clift_block block, clift_error *err)
{
    const predict_job *p = context;
    const clift_tray *tray = &p->engine->trays[block.worker];
    const void **values = p->values + block.worker * p->dataset_count;
    clift_status status;

    if ((status = clift_dna_inputs_load(&p->inputs, block.first, block.count, tray, err)) ||
        (status = run_strand(p, block, false, err)))
        return status;
    if (p->rc_average) {
        clift_dna_inputs_reverse_complement(&p->inputs, block.count, tray);
        if ((status = run_strand(p, block, true, err)))
            return status;
    }
    if (block.first == 0)
        write_table_header(p, block.notes);
    for (int row = 0; row < block.count; row++) {
        sum_up_row(p, block.worker, row);
        write_table_row(p, block, row);
    }
    for (int d = 0; d < p->dataset_count; d++)
        values[d] = row_of(p, &p->series[d], block.worker, 0);
    return clift_block_store(block, 0, values, err);
}

clift_status clift_predict_finish(const clift_finish *finish, clift_error *err)
{
    FILE *table;
    const clift_status status = clift_folder_stream(finish->folder, TABLE, &table, err);
    if (status || clift_copy_stream(finish->notes, table))
        return status;
    return clift_folder_write_failed(finish->folder, TABLE, errno, err);
}

static series *add_series(predict_job *p, clift_name_buffer name, size_t size, bool in_table)
{
    series *s = &p->series[p->series_count++];
    *s = (series){name, size, in_table && size <= MOST_TABLE_COLUMNS,
                  calloc(place_of(p, p->engine->workers, 0) * size, sizeof(float))};
    return s;
}

static series *add_dataset(predict_job *p, const char *name, const char *suffix, int like)
{
    const clift_model_info *model = p->model;
    const clift_tensor_info *tensor = &model->outputs[like];
    const bool has_profile = model->profile_length > 0;
    const int d = p->dataset_count++;

    p->dataset_names[d] = clift_safe_name(has_profile ? "" : "outputs/", name, suffix);
    p->datasets[d] = (clift_dataset){p->dataset_names[d].text,
                                     CLIFT_STORED_FLOAT32,
                                     tensor->rank,
                                     {tensor->shape[0], tensor->shape[1]}};
    return add_series(p, clift_safe_name("", name, suffix), tensor->size,
                      !has_profile || like != model->logits_output);
}

static const char *output_name(const clift_model_info *model, int number)
{
    if (model->profile_length && number == model->logits_output)
        return "logits";
    if (model->profile_length && number == model->logcounts_output)
        return "logcounts";
    return model->outputs[number].name;
}

static clift_status lay_out_series(predict_job *p, clift_error *err)
{
    const clift_model_info *model = p->model;
    const size_t most = 2 * model->output_count + 2, rows = place_of(p, p->engine->workers, 0);

    if (!(p->outputs = calloc(model->output_count, sizeof *p->outputs)) ||
        !(p->series = calloc(most, sizeof *p->series)) ||
        !(p->datasets = calloc(most, sizeof *p->datasets)) ||
        !(p->dataset_names = calloc(most, sizeof *p->dataset_names)) ||
        !(p->values = calloc(most * p->engine->workers, sizeof *p->values)))
        return clift_out_of_memory(err);
    for (int number = 0; number < model->output_count; number++) {
        model_output *o = &p->outputs[number];
        o->mean = add_dataset(p, output_name(model, number), "", number);
        if (model->fold_count > 1)
            o->deviation = add_dataset(p, output_name(model, number), "_sd", number);
        if (!(o->folds = calloc(rows * model->fold_count * o->mean->size, sizeof *o->folds)))
            return clift_out_of_memory(err);
    }
    if (model->profile_length) {
        p->profile = add_dataset(p, "profile", "", model->logits_output);
        p->totals = add_series(p, (clift_name_buffer){"counts"}, clift_track_count(model), true);
    }
    for (int s = 0; s < p->series_count; s++)
        if (!p->series[s].values)
            return clift_out_of_memory(err);
    return CLIFT_OK;
}

static void release(predict_job *p)
{
    for (int number = 0; p->outputs && number < p->model->output_count; number++)
        free(p->outputs[number].folds);
    for (int s = 0; s < p->series_count; s++)
        free(p->series[s].values);
    free(p->outputs);
    free(p->series);
    free(p->datasets);
    free(p->dataset_names);
    free(p->values);
    clift_engine_close(p->engine);
    clift_dna_inputs_release(&p->inputs);
}

static clift_status check_options(const clift_job *job, const clift_predict_job_options *options,
                                  clift_error *err)
{
    const clift_model *model = job->model;
    if (options->per_strand && model->info.counts_per_task < model->info.tracks_per_task)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has one count for both strands, so --per-strand cannot apply",
                          model->path);
    if (model->info.profile_length > 0)
        return CLIFT_OK;
    if (job->bigwig)
        return clift_fail(err, CLIFT_EINVAL, "%s has no profile head for --bigwig to show",
                          model->path);
    for (int output = 0; options->rc_average && output < model->info.output_count; output++)
        if (clift_model_output_positions(model, output) > 1)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: --rc-average cannot tell how the output %s, which runs along "
                              "the sequence, maps to the other strand",
                              model->path, model->info.outputs[output].name);
    return CLIFT_OK;
}

static clift_status run(predict_job *p, clift_error *err)
{
    const clift_file_layout file = {"predictions.h5", 0, p->datasets, p->dataset_count,
                                    clift_output_width(p->model)};
    const clift_work work = {.command = "predict",
                             .activity = "predicting",
                             .workers = p->engine->workers,
                             .batch_rows = p->engine->batch_rows,
                             .settings = json_pack("{sb}", "rc_average", p->rc_average),
                             .files = &file,
                             .file_count = 1,
                             .compute = predict_block,
                             .context = p};
    return clift_run_on_windows(p->job, &p->inputs, work, err);
}

clift_status clift_predict_job(const clift_job *job, const clift_predict_job_options *options,
                               clift_error *err)
{
    predict_job p = {.job = job, .rc_average = options->rc_average};
    clift_engine_options engine = {0};
    clift_status status;

    /* Unlike bpnet-shap, bpnet-predict gives a smoothed control its count. */
    if ((status = clift_work_begin(job, &engine.batch_rows, err)) ||
        (status = check_options(job, options, err)) ||
        (status = clift_dna_inputs_open(job, CLIFT_SMOOTHED_COUNTS_SUMMED, &p.inputs, err)))
        goto done;
    p.model = &job->model->info;
    engine.rows = p.inputs.count;
    if (!(status = clift_engine_start(job->model, job->device, engine, &p.engine, err)) &&
        !(status = lay_out_series(&p, err)))
        status = run(&p, err);
done:
    release(&p);
    return status;
}
