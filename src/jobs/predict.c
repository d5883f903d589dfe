/* The predict job: every output in HDF5, and the small ones in a table too. */
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/safe_name.h"
#include "base/text_cell.h"
#include "engine/fold_means.h"
#include "jobs/dna_job.h"
#include "jobs/jobs.h"
#include "jobs/predictions_table.h"
#include "model/bpnet.h"
#include "model/file_order.h"
#include "model/joined_heads.h"
#include "model/names.h"
#include "model/profile.h"
#include "tools/report/content.h"
#include "tools/tracks/tracks.h"

/* A spreadsheet holds this many classes with their deviations. */
enum { MOST_CLASS_COLUMNS = 4096 };

/* A BPNet's heads have the same names and order of axes whatever its file, since other commands
 * read them. Those of an ONNX file are also stored as the file has them, like any other output. */
typedef struct {
    int output;
    bool as_head;
} stored_output;

typedef struct {
    clift_dna_job dna;
    const clift_model_info *model;
    bool rc_average;
    stored_output *stored; /* the model's outputs in order, and then any that are stored twice */
    /* For each of those its mean and, with several folds, their deviation; then any profile. */
    clift_dataset *datasets;
    int datasets_per_output, output_datasets;
    const char **headings; /* by dataset; null for one that is not in the table */
} predict_job;

typedef struct {
    float **folds;  /* by output: [sample][fold] */
    float *ordered; /* one output of each fold, in its file's order */
    float *totals;  /* of each track's expected counts */
} predict_scratch;

static clift_status check_options(const clift_job *job, const clift_predict_job_options *options,
                                  clift_error *err)
{
    const clift_model_info *model = &job->model->info;

    if (options->per_strand && clift_has_profile(model) &&
        (int)clift_logcount_count(model) < clift_track_count(model))
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has one count for both strands, so `per_strand` cannot apply",
                          model->path);
    if (job->bigwig && !clift_has_profile(model))
        return clift_fail(err, CLIFT_EINVAL, "%s has no profile head for `bigwig` to show",
                          model->path);
    return options->rc_average ? clift_check_strands_average(job->model, err) : CLIFT_OK;
}

static bool is_logits(const clift_model_info *model, int output)
{
    return clift_has_profile(model) && output == model->logits_output;
}

static bool has_class_columns(const predict_job *p, int output)
{
    return !clift_bpnet_output_name(p->model, output) &&
           clift_class_name(p->dna.job->model, output, 0);
}

static const char *suffix_of(const predict_job *p, int dataset)
{
    return dataset % p->datasets_per_output ? "_sd" : "";
}

static void describe_dataset(predict_job *p, int number, const char *const *safe_names,
                             clift_allocations *memory)
{
    const stored_output stored = p->stored[number / p->datasets_per_output];
    const char *head = clift_bpnet_output_name(p->model, stored.output);
    const int copy = number % p->datasets_per_output;
    const char *name =
        stored.as_head ? head : safe_names[copy * p->model->output_count + stored.output];
    const char *suffix = stored.as_head ? suffix_of(p, number) : "";
    const size_t most =
        has_class_columns(p, stored.output) ? MOST_CLASS_COLUMNS : CLIFT_MOST_TABLE_VALUES;
    clift_port port = *clift_output_port(p->dna.job->model, stored.output);

    if (stored.as_head) {
        port.channels_first = false;
        port.rank = CLIFT_MAX(port.rank, 1);
    }
    const clift_tensor_info tensor = clift_describe_port(&port);
    p->datasets[number] = (clift_dataset){
        clift_allocate_text(memory, "%s%s%s", stored.as_head ? "" : "outputs/", name, suffix),
        CLIFT_STORED_FLOAT32,
        tensor.rank,
        {tensor.shape[0], tensor.shape[1], tensor.shape[2]}};
    if (tensor.size <= most && !is_logits(p->model, stored.output) && (stored.as_head || !head))
        p->headings[number] = clift_allocate_text(memory, "%s%s", name, suffix);
}

/* @return how many there are. */
static int list_stored(const clift_model *model, stored_output *stored)
{
    const clift_model_info *info = &model->info;
    int count = 0;

    for (; count < info->output_count; count++)
        stored[count] = (stored_output){count, clift_bpnet_output_name(info, count) != NULL};
    for (int output = 0; output < info->output_count; output++)
        if (stored[output].as_head && clift_is_onnx(model) && !clift_has_joined_heads(model))
            stored[count++] = (stored_output){output, false};
    return count;
}

/* Of a row's coordinates. Release 0.1.0 gave the whole window for a model with several heads. */
static int row_width(const predict_job *p)
{
    return clift_has_joined_heads(p->dna.job->model) ? p->model->sequence_length
                                                     : clift_output_width(p->model);
}

/* The names of the outputs, then those of their deviations over the folds, all distinct. */
static const char **name_outputs(const clift_model_info *model, clift_allocations *memory)
{
    const int count = model->output_count;
    const char **safe = clift_safe_output_names(model, memory),
               **names = clift_allocate(memory, 2 * count, sizeof *names);
    for (int output = 0; !memory->failed && output < count; output++) {
        names[output] = safe[output];
        names[count + output] = clift_allocate_text(memory, "%s_sd", safe[output]);
    }
    if (!memory->failed)
        clift_make_names_safe(names, 2 * count, memory);
    return names;
}

static void add_file(predict_job *p, clift_work *work)
{
    const clift_network *network = &work->job->model->network;
    p->datasets_per_output = p->model->fold_count > 1 ? 2 : 1;
    const char **names = name_outputs(p->model, &work->memory);
    if (!(p->stored = clift_allocate(&work->memory, p->model->output_count + 2, sizeof *p->stored)))
        return;
    int count = p->output_datasets =
        list_stored(work->job->model, p->stored) * p->datasets_per_output;
    p->datasets = clift_allocate(&work->memory, count + 1, sizeof *p->datasets);
    p->headings = clift_allocate(&work->memory, count, sizeof *p->headings);
    if (work->memory.failed)
        return;
    for (int d = 0; d < count; d++)
        describe_dataset(p, d, names, &work->memory);
    if (clift_has_profile(p->model)) {
        p->datasets[count] = p->datasets[p->model->logits_output * p->datasets_per_output];
        p->datasets[count++].name = "profile";
    }
    clift_work_add_file(work, (clift_file_layout){"predictions.h5", p->datasets, count,
                                                  .width = row_width(p),
                                                  .class_names = network->class_names,
                                                  .class_count = network->class_count});
}

static clift_status open_predict(void *state, clift_work *work, clift_error *err)
{
    predict_job *p = state;
    const clift_predict_job_options *options = work->options;
    clift_status status;

    p->model = &work->job->model->info;
    p->rc_average = options->rc_average;
    /* Unlike bpnet-shap, bpnet-predict sums the counts of a smoothed control. */
    if ((status = check_options(work->job, options, err)) ||
        (status = clift_dna_job_open(&p->dna, work, CLIFT_SMOOTHED_COUNTS_SUMMED, err)) ||
        (status = clift_dna_job_start(&p->dna, work, (clift_engine_setup){0}, err)))
        return status;
    add_file(p, work);
    work->settings = json_pack("{sb}", "rc_average", p->rc_average);
    if (clift_pseudocount(work->job->model))
        clift_work_add_setting(work, "pseudocount", json_integer(1));
    return CLIFT_OK;
}

static void advise(const void *state)
{
    const predict_job *p = state;
    int wide = 0, example = 0;

    clift_dna_job_advise(state);
    if (p->rc_average && !p->dna.inputs.stranded) /* or it has been said */
        clift_dna_inputs_log_reversal(&p->dna.inputs, &p->dna.job->observer);
    for (int output = 0; output < p->model->output_count; output++)
        if (!p->headings[output * p->datasets_per_output] &&
            !clift_is_profile_output(p->dna.job->model, output) && wide++ == 0)
            example = output;
    if (wide)
        clift_log(&p->dna.job->observer, CLIFT_NOTE,
                  "outputs of over %d values, or %d named classes, are only in predictions.h5, not "
                  "in predictions.tsv: %s has %zu%s",
                  CLIFT_MOST_TABLE_VALUES, MOST_CLASS_COLUMNS, p->model->outputs[example].name,
                  p->model->outputs[example].size, wide > 1 ? ", among others" : "");
}

static void *make_scratch(const void *state, clift_allocations *memory)
{
    const predict_job *p = state;
    const size_t copies = (size_t)p->dna.engine->batch_size * p->model->fold_count;
    predict_scratch *scratch = clift_allocate(memory, 1, sizeof *scratch);
    size_t widest = 0;

    if (!scratch)
        return NULL;
    scratch->totals = clift_allocate(memory, clift_track_count(p->model), sizeof(float));
    scratch->folds = clift_allocate(memory, p->model->output_count, sizeof(float *));
    for (int output = 0; scratch->folds && output < p->model->output_count; output++) {
        scratch->folds[output] =
            clift_allocate(memory, copies, p->model->outputs[output].size * sizeof(float));
        widest = CLIFT_MAX(widest, p->model->outputs[output].size);
    }
    scratch->ordered = clift_allocate(memory, p->model->fold_count, widest * sizeof(float));
    return scratch;
}

static float *folds_of(const predict_job *p, clift_block block, int output, int sample)
{
    const predict_scratch *scratch = block.scratch;
    return scratch->folds[output] + p->model->outputs[output].size * p->model->fold_count * sample;
}

/* Saves each fold's outputs; those of the second strand are averaged into the first's. */
static clift_status run_strand(const predict_job *p, clift_block block, bool second,
                               clift_error *err)
{
    const clift_batch *batch = clift_dna_job_batch(&p->dna, block);
    const clift_status status = clift_dna_job_compute(&p->dna, block, err);

    for (int output = 0; !status && output < p->model->output_count; output++) {
        const size_t size = p->model->outputs[output].size;
        for (int sample = 0; sample < block.count; sample++)
            for (int fold = 0; fold < p->model->fold_count; fold++) {
                float *kept = folds_of(p, block, output, sample) + fold * size;
                const float *fresh = clift_batch_fold_output(batch, fold, output, sample);
                if (second)
                    clift_average_strands(p->dna.job->model, output, kept, fresh);
                else
                    memcpy(kept, fresh, size * sizeof *kept);
            }
    }
    return status;
}

static void average_folds(const predict_job *p, clift_block block, int sample)
{
    const clift_model_info *model = p->model;
    const predict_scratch *scratch = block.scratch;
    const int each = p->datasets_per_output;

    for (int d = 0; d < p->output_datasets; d += each) {
        const stored_output stored = p->stored[d / each];
        const float *folds = folds_of(p, block, stored.output, sample);
        if (!stored.as_head) {
            clift_to_file_order(clift_output_port(p->dna.job->model, stored.output),
                                model->fold_count, folds, scratch->ordered);
            folds = scratch->ordered;
        }
        clift_fold_statistics(folds, model->fold_count, model->outputs[stored.output].size,
                              clift_block_values(block, 0, d, sample),
                              each > 1 ? clift_block_values(block, 0, d + 1, sample) : NULL);
    }
    if (clift_has_profile(model))
        clift_expected_profile(
            p->dna.job->model, clift_block_values(block, 0, model->logits_output * each, sample),
            clift_block_values(block, 0, model->logcounts_output * each, sample),
            clift_block_values(block, 0, p->output_datasets, sample), scratch->totals);
}

/* Writes their headings if `values` is null. */
static void write_columns(FILE *table, const char *heading, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values)
            fprintf(table, "\t%.7g", values[i]);
        else
            fprintf(table, count > 1 ? "\t%s_%zu" : "\t%s", heading, i);
}

/* A class that is called like another column gets its output's name before its own. */
static void write_class_headings(const predict_job *p, int dataset, FILE *table)
{
    const int output = dataset / p->datasets_per_output;
    const clift_tensor_info *tensor = &p->model->outputs[output];

    for (int i = 0; i < (int)tensor->size; i++) {
        const clift_name_buffer name = clift_value_name(p->dna.job->model, output, i);
        const bool is_taken = fnmatch("@(chrom|start|end|name)", name.text, FNM_EXTMATCH) == 0;
        fputc('\t', table);
        clift_write_plain_cell(
            is_taken ? clift_named("%s:%s", tensor->name, name.text).text : name.text, table);
        fputs(suffix_of(p, dataset), table);
    }
}

/* Ends a sample's line, or with -1 the header. */
static void write_results(const predict_job *p, clift_block block, int sample)
{
    const predict_scratch *scratch = block.scratch;
    const int tracks = clift_track_count(p->model);

    for (int d = 0; d < p->output_datasets; d++) {
        const int output = p->stored[d / p->datasets_per_output].output;
        if (p->headings[d] && sample < 0 && has_class_columns(p, output))
            write_class_headings(p, d, block.notes);
        else if (p->headings[d])
            write_columns(block.notes, p->headings[d],
                          sample < 0 ? NULL : clift_block_values(block, 0, d, sample),
                          p->model->outputs[output].size);
    }
    if (tracks <= CLIFT_MOST_TABLE_VALUES)
        write_columns(block.notes, "counts", sample < 0 ? NULL : scratch->totals, tracks);
    fputc('\n', block.notes);
}

static void write_line(const predict_job *p, clift_block block, int sample)
{
    const clift_sample where = clift_samples_at(p->dna.inputs.samples, block.first + sample);
    const int width = row_width(p);
    const long long start = clift_central_start(where.centre, width, where.is_reversed);

    for (const char *c = where.name; *c; c++) /* as released journals have it */
        fputc(*c == '"' ? '\'' : *c, block.notes);
    fprintf(block.notes, "\t%lld\t%lld", start, start + width);
    write_results(p, block, sample);
}

static clift_status predict_block(void *state, clift_block block, clift_error *err)
{
    const predict_job *p = state;
    clift_status status;

    if ((status = clift_dna_job_load(&p->dna, block, err)) ||
        (status = run_strand(p, block, false, err)))
        return status;
    if (p->rc_average) {
        clift_dna_inputs_reverse_complement(&p->dna.inputs, clift_dna_job_batch(&p->dna, block));
        if ((status = run_strand(p, block, true, err)))
            return status;
    }
    if (block.first == 0) {
        fputs("chrom\tstart\tend", block.notes);
        write_results(p, block, -1);
    }
    for (int sample = 0; sample < block.count; sample++) {
        average_folds(p, block, sample);
        write_line(p, block, sample);
    }
    return clift_block_store(block, 0, err);
}

const clift_job_type clift_predict_type = {
    .name = "predict",
    .activity = "predicting",
    .results = "@(predictions?(_+([0-9])).@(h5|tsv|bw)|" CLIFT_DNA_LISTS ")",
    .state_size = sizeof(predict_job),
    .open = open_predict,
    .close = clift_dna_job_close,
    .advise = advise,
    .make_scratch = make_scratch,
    .compute = predict_block,
    .checksum = clift_dna_job_checksum,
    .finish = clift_write_predictions_table,
    .add_tracks = clift_add_missing_tracks,
    .report = clift_gather_predictions,
};
