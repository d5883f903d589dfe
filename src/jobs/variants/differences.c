#include "jobs/variants/differences.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/text_cell.h"
#include "engine/fold_means.h"
#include "jobs/dna_job.h"
#include "jobs/head_files.h"
#include "jobs/variants/passes.h"
#include "model/file_order.h"
#include "model/names.h"
#include "model/profile.h"

/* An output's datasets, after one for each allele. Only several folds have the last. */
enum { DIFFERENCE = CLIFT_ALLELES, DEVIATION, MOST_DATASETS };

struct clift_differences_scratch {
    const clift_differences *d;
    float **values; /* by output: [sample][allele 1, allele 2, difference][fold][value] */
    float *ordered; /* [fold][value] of one output, in its file's order */
    int *chosen;
};

static const char *find_profile_option(const clift_variants_options *options)
{
    if (options->null_each || options->null_total)
        return "the p-values of `null` compare";
    if (options->peaks)
        return "the quantiles of `peaks` rank";
    if (options->legacy_layout)
        return "variant-scorer's columns compare";
    return options->profiles ? "`profiles` stores" : NULL;
}

clift_status clift_differences_check(const clift_work *work, clift_error *err)
{
    const char *needs_profile = find_profile_option(work->options);

    if (needs_profile)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no counts and profile heads, which %s; on its own, clift "
                          "variants gives each output for both alleles, and the difference",
                          work->job->model->info.path, needs_profile);
    return work->overrides->rc_average ? clift_check_strands_average(work->job->model, err)
                                       : CLIFT_OK;
}

static bool is_in_table(const clift_model_info *info, int output)
{
    return info->outputs[output].size <= CLIFT_MOST_TABLE_VALUES;
}

/* Every value of the small outputs, then the other heads that the user named. */
static clift_status choose_columns(clift_differences *d, const char *named, clift_error *err)
{
    const clift_model *model = d->engine->model;
    clift_heads heads = {0};
    clift_status status = CLIFT_OK;

    for (int output = 0; !status && output < model->info.output_count; output++)
        if (is_in_table(&model->info, output))
            status = clift_heads_add_output(&d->columns, model, output, err);
    if (!status && named)
        status = clift_heads_choose(model, &(clift_engine_options){.heads = named}, &heads, err);
    for (int head = 0; !status && head < heads.count; head++) {
        const clift_target target = heads.targets[head];
        if (!is_in_table(&model->info, target.output) || clift_target_cells(&target) > 1)
            status = clift_heads_add(&d->columns, heads.names[head], target, err);
    }
    clift_heads_release(&heads);
    return status;
}

static void add_file(clift_differences *d, clift_work *work)
{
    static const char *const names[MOST_DATASETS] = {"/allele1", "/allele2", "/difference",
                                                     "/difference_sd"};
    const clift_model *model = d->engine->model;
    const int each = d->datasets_per_output =
        model->info.fold_count > 1 ? MOST_DATASETS : DEVIATION;
    const int count = model->info.output_count * each;
    clift_dataset *datasets = clift_allocate(&work->memory, count, sizeof *datasets);
    const char **outputs = clift_safe_output_names(&model->info, &work->memory);

    for (int i = 0; datasets && outputs && i < count; i++) {
        const clift_tensor_info *tensor = &model->info.outputs[i / each];
        const clift_name_buffer name =
            clift_named("outputs/%s%s", outputs[i / each], names[i % each]);
        datasets[i] = (clift_dataset){clift_allocate_text(&work->memory, "%s", name.text),
                                      CLIFT_STORED_FLOAT32,
                                      tensor->rank,
                                      {tensor->shape[0], tensor->shape[1], tensor->shape[2]}};
    }
    d->file =
        clift_work_add_file(work, (clift_file_layout){"variant_predictions.h5", datasets, count,
                                                      .class_names = model->network.class_names,
                                                      .class_count = model->network.class_count});
}

clift_status clift_differences_open(clift_differences *d, clift_work *work,
                                    const clift_engine *engine, clift_error *err)
{
    const clift_variants_options *options = work->options;

    d->engine = engine;
    d->both_strands = work->overrides->rc_average;
    const clift_status status = choose_columns(d, options->shap.heads, err);
    if (status)
        return status;
    add_file(d, work);
    clift_work_add_setting(work, "outputs", clift_head_names(&d->columns));
    clift_work_add_setting(work, "forward_only", json_boolean(!d->both_strands));
    return CLIFT_OK;
}

void clift_differences_release(clift_differences *d)
{
    clift_heads_release(&d->columns);
}

void clift_differences_advise(const clift_differences *d, const clift_observer *observer)
{
    const clift_model_info *info = &d->engine->model->info;
    int wide = 0;

    if (!d->both_strands)
        clift_log(observer, CLIFT_NOTE,
                  "a model without a profile may depend on the strand, so only the forward one is "
                  "predicted; `rc_average` takes both");
    while (wide < info->output_count && is_in_table(info, wide))
        wide++;
    if (wide < info->output_count)
        clift_log(observer, CLIFT_NOTE,
                  "outputs of over %d values are in variant_predictions.h5, and the table has only "
                  "those that `heads` names: %s has %zu",
                  CLIFT_MOST_TABLE_VALUES, info->outputs[wide].name, info->outputs[wide].size);
}

clift_differences_scratch *clift_differences_allocate(const clift_differences *d,
                                                      clift_allocations *memory)
{
    const clift_model_info *info = &d->engine->model->info;
    const size_t copies = (size_t)d->engine->batch_size * DEVIATION * info->fold_count;
    clift_differences_scratch *scratch = clift_allocate(memory, 1, sizeof *scratch);
    size_t widest = 0;

    if (!scratch)
        return NULL;
    scratch->d = d;
    scratch->chosen = clift_allocate(memory, d->engine->batch_size, sizeof(int));
    scratch->values = clift_allocate(memory, info->output_count, sizeof(float *));
    for (int output = 0; scratch->values && output < info->output_count; output++) {
        scratch->values[output] =
            clift_allocate(memory, copies, info->outputs[output].size * sizeof(float));
        widest = CLIFT_MAX(widest, info->outputs[output].size);
    }
    scratch->ordered = clift_allocate(memory, info->fold_count, widest * sizeof(float));
    return scratch;
}

/* [fold][value] */
static float *folds_of(const clift_differences_scratch *scratch, int output, int sample,
                       int dataset)
{
    const clift_model_info *info = &scratch->d->engine->model->info;
    return scratch->values[output] +
           info->outputs[output].size * info->fold_count * (sample * DEVIATION + dataset);
}

static void add_strand(const void *scratch, clift_strand strand)
{
    const clift_model_info *info = &strand.batch->engine->model->info;
    for (int output = 0; output < info->output_count; output++) {
        const size_t size = info->outputs[output].size;
        const float *fresh = clift_strand_output(strand, output);
        float *kept = folds_of(scratch, output, strand.sample, strand.allele) + strand.fold * size;
        for (size_t i = 0; i < size; i++)
            kept[i] = strand.reverse ? (kept[i] + fresh[i]) / 2 : fresh[i];
    }
}

static float *stored(const clift_differences *d, clift_block block, int output, int dataset,
                     int sample)
{
    return clift_block_values(block, d->file, output * d->datasets_per_output + dataset, sample);
}

/* @return whether the output is finite. */
static bool compare_alleles(const clift_differences_scratch *scratch, clift_block block, int output,
                            int sample)
{
    const clift_differences *d = scratch->d;
    const int folds = d->engine->fold_count;
    const size_t size = d->engine->model->info.outputs[output].size;
    const float *first = folds_of(scratch, output, sample, 0);
    const float *second = folds_of(scratch, output, sample, 1);
    float *difference = folds_of(scratch, output, sample, DIFFERENCE);
    bool finite = true;

    for (size_t i = 0; i < folds * size; i++)
        finite &= isfinite(difference[i] = second[i] - first[i]) != 0;
    for (int dataset = 0; dataset <= DIFFERENCE; dataset++) {
        clift_to_file_order(clift_output_port(d->engine->model, output), folds,
                            folds_of(scratch, output, sample, dataset), scratch->ordered);
        clift_fold_statistics(
            scratch->ordered, folds, size, stored(d, block, output, dataset, sample),
            dataset == DIFFERENCE && folds > 1 ? stored(d, block, output, DEVIATION, sample)
                                               : NULL);
    }
    return finite;
}

clift_status clift_differences_compute(const clift_differences_scratch *scratch, clift_block block,
                                       const clift_variant_sample *samples, clift_error *err)
{
    const clift_differences *d = scratch->d;
    const clift_allele_passes passes = {.batch = &d->engine->batches[block.worker],
                                        .samples = samples,
                                        .count = block.count,
                                        .forward_only = !d->both_strands,
                                        .chosen = scratch->chosen,
                                        .take = add_strand,
                                        .context = scratch};
    const clift_status status = clift_run_allele_passes(&passes, err);

    for (int sample = 0; !status && sample < block.count; sample++)
        for (int output = 0; output < d->engine->model->info.output_count; output++)
            if (!compare_alleles(scratch, block, output, sample))
                return clift_refuse_variant_sample(&samples[sample], CLIFT_OVERFLOW, err);
    return status ? status : clift_block_store(block, d->file, err);
}

static void note_largest(const clift_differences *d, clift_block block, int sample)
{
    const clift_model *model = d->engine->model;
    int best_output = 0, best_index = 0;
    float largest = 0;

    for (int output = 0; output < model->info.output_count; output++) {
        const float *difference = stored(d, block, output, DIFFERENCE, sample);
        for (int i = 0; i < (int)model->info.outputs[output].size; i++)
            if (fabsf(difference[i]) > fabsf(largest)) {
                largest = difference[best_index = i];
                best_output = output;
            }
    }
    fprintf(block.notes, "\t%.7g\t", largest);
    clift_write_text_cell(largest ? clift_value_name(model, best_output, best_index).text : "NA",
                          block.notes);
}

static void note_column(const clift_differences_scratch *scratch, const clift_target *target,
                        int sample, FILE *notes)
{
    const clift_model *model = scratch->d->engine->model;
    const size_t size = model->info.outputs[target->output].size;
    const int folds = model->info.fold_count;
    float sums[CLIFT_MAX_FOLDS], mean, deviation = 0;

    for (int dataset = 0; dataset <= DIFFERENCE; dataset++) {
        const float *values = folds_of(scratch, target->output, sample, dataset);
        for (int fold = 0; fold < folds; fold++)
            sums[fold] = clift_sum_target(model, target, values + fold * size);
        clift_fold_statistics(sums, folds, 1, &mean, folds > 1 ? &deviation : NULL);
        fprintf(notes, "\t%.7g", mean);
    }
    if (folds > 1)
        fprintf(notes, "\t%.7g", deviation);
}

void clift_differences_note(const clift_differences_scratch *scratch, clift_block block, int sample)
{
    const clift_heads *columns = &scratch->d->columns;

    note_largest(scratch->d, block, sample);
    for (int column = 0; column < columns->count; column++)
        note_column(scratch, &columns->targets[column], sample, block.notes);
    fputc('\0', block.notes);
}
