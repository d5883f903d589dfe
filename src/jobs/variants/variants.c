/* The variants job. Workers save each sample's effects, and tables.c makes the tables. For a model
 * without a profile, differences.c and differences_table.c do those two things. */
#include <math.h>
#include <string.h>

#include "engine/advice.h"
#include "engine/scores.h"
#include "engine/unshuffled.h"
#include "jobs/dna_job.h"
#include "jobs/head_files.h"
#include "jobs/jobs.h"
#include "jobs/variants/alleles.h"
#include "jobs/variants/differences.h"
#include "jobs/variants/explain.h"
#include "jobs/variants/labels.h"
#include "jobs/variants/passes.h"
#include "jobs/variants/reading.h"
#include "jobs/variants/tables.h"
#include "model/bpnet.h"
#include "model/profile.h"
#include "tools/report/content.h"

typedef struct {
    const clift_job *job;
    const clift_run_options *run;
    const clift_variants_options *options;
    clift_variant_samples samples;
    clift_engine *engine;
    clift_explainer explainer;     /* without an engine unless it is wanted */
    clift_differences differences; /* without an engine if the model has a profile */
    bool has_profiles;
    int profiles_file;
    clift_dataset datasets[2 * CLIFT_ALLELES]; /* of that file: profiles, then any counts */
} variants_job;

typedef struct {
    clift_variant_sample *samples;
    clift_alleles alleles;
    double *expected[CLIFT_ALLELES]; /* a task's profile */
    clift_differences_scratch *differences;
    float *explainer;
} variants_scratch;

static void *make_scratch(const void *state, clift_allocations *memory)
{
    const variants_job *v = state;
    const clift_model_info *model = &v->job->model->info;
    variants_scratch *scratch = clift_allocate(memory, 1, sizeof *scratch);

    if (!scratch)
        return NULL;
    scratch->samples = clift_allocate(memory, v->engine->batch_size, sizeof *scratch->samples);
    for (int i = 0; scratch->samples && i < v->engine->batch_size; i++)
        clift_variant_sample_allocate(&scratch->samples[i], model->sequence_length, memory);
    if (v->explainer.engine)
        scratch->explainer = clift_explainer_scratch(&v->explainer, memory);
    if (v->differences.engine) {
        scratch->differences = clift_differences_allocate(&v->differences, memory);
        return scratch;
    }
    scratch->alleles = clift_alleles_allocate(v->engine, memory);
    for (int allele = 0; allele < CLIFT_ALLELES; allele++)
        scratch->expected[allele] =
            clift_allocate(memory, clift_logit_count(model), sizeof(double));
    return scratch;
}

static const clift_task_info *task_of(const variants_job *v)
{
    return clift_model_task(v->job->model, v->options->shap.task);
}

/* variant-scorer's counts are exp(log counts), whatever tool made the model. */
static int pseudocount_of(const variants_job *v)
{
    return v->options->legacy_layout ? 0 : clift_pseudocount(v->job->model);
}

/* variant_predictions.h5: both alleles' expected counts, or variant-scorer's logits and counts. */
static void add_profiles_file(variants_job *v, clift_work *work)
{
    const clift_model_info *model = &v->job->model->info;
    const size_t length = model->profile_length, tracks = task_of(v)->tracks;
    const clift_stored_type type =
        v->options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    const int rank = tracks > 1 ? 2 : 1;
    const clift_dataset own[] = {
        {"allele1_profile", type, 2, {length, tracks}},
        {"allele2_profile", type, 2, {length, tracks}},
    };
    const clift_dataset legacy[] = {
        {"observed/allele1_pred_profiles", CLIFT_STORED_FLOAT32, rank, {length, tracks}},
        {"observed/allele2_pred_profiles", CLIFT_STORED_FLOAT32, rank, {length, tracks}},
        {"observed/allele1_pred_counts", CLIFT_STORED_FLOAT32, 1, {1}},
        {"observed/allele2_pred_counts", CLIFT_STORED_FLOAT32, 1, {1}},
    };
    const int count = v->options->legacy_layout ? CLIFT_COUNT(legacy) : CLIFT_COUNT(own);

    memcpy(v->datasets, v->options->legacy_layout ? legacy : own, count * sizeof *own);
    v->profiles_file = clift_work_add_file(
        work, (clift_file_layout){"variant_predictions.h5", v->datasets, count,
                                  .samples = v->samples.counts[CLIFT_SAMPLE_VARIANT]});
}

static void add_to_mean(float *mean, double value, int fold, int folds)
{
    *mean = (float)((fold ? *mean : 0) + value / folds);
}

/* Adds one fold's results for an allele to the means in that file. Folds must come in order. */
static void add_profile(const variants_job *v, clift_block block, int sample, int allele, int fold,
                        double count)
{
    const clift_model_info *model = &v->job->model->info;
    const variants_scratch *scratch = block.scratch;
    const int tracks = task_of(v)->tracks, folds = model->fold_count;
    const double kept = 1 - pseudocount_of(v) / count;
    const bool legacy = v->options->legacy_layout;
    const float *logits =
        clift_alleles_result(&scratch->alleles, model, sample, allele, fold).logits +
        task_of(v)->first_track;
    float *mean = clift_block_values(block, v->profiles_file, allele, sample);

    for (int i = 0; i < model->profile_length; i++)
        for (int t = 0; t < tracks; t++)
            add_to_mean(&mean[i * tracks + t],
                        legacy ? logits[i * clift_track_count(model) + t]
                               : scratch->expected[allele][i * tracks + t] * kept,
                        fold, folds);
    if (legacy)
        add_to_mean(clift_block_values(block, v->profiles_file, CLIFT_ALLELES + allele, sample),
                    count, fold, folds);
}

static clift_effect measure(const variants_job *v, clift_block block, int number, int fold)
{
    const clift_model_info *model = &v->job->model->info;
    const variants_scratch *scratch = block.scratch;
    const clift_variant_sample *sample = &scratch->samples[number];
    const int alleles = sample->kind == CLIFT_SAMPLE_PEAK ? 1 : CLIFT_ALLELES;
    clift_effect effect = {.counts = {1, 1}};

    for (int allele = 0; allele < alleles; allele++) {
        const clift_allele_prediction prediction =
            clift_alleles_result(&scratch->alleles, model, number, allele, fold);
        effect.counts[allele] =
            clift_task_profile(model, task_of(v), prediction, scratch->expected[allele]);
        if (v->has_profiles && sample->kind == CLIFT_SAMPLE_VARIANT)
            add_profile(v, block, number, allele, fold, effect.counts[allele]);
    }
    if (alleles == CLIFT_ALLELES)
        clift_compare_profiles(model, task_of(v), &sample->variant, scratch->expected, &effect);
    return effect;
}

static clift_status note_sample(const variants_job *v, clift_block block, int number,
                                clift_error *err)
{
    const clift_variant_sample *sample =
        &((const variants_scratch *)block.scratch)->samples[number];
    for (int fold = 0; fold < v->job->model->info.fold_count; fold++) {
        clift_effect effect = measure(v, block, number, fold);
        if (!isfinite(log(effect.counts[1] / effect.counts[0]) + effect.jsd + effect.original_jsd))
            return clift_refuse_variant_sample(sample, CLIFT_OVERFLOW, err);
        for (int allele = 0; allele < CLIFT_ALLELES; allele++)
            effect.counts[allele] -= pseudocount_of(v);
        clift_effect_write(effect, block.notes);
    }
    return clift_write_labels(v->run, &v->samples, sample, block.notes, err);
}

static clift_status score_profiles(const variants_job *v, clift_block block, clift_error *err)
{
    const variants_scratch *scratch = block.scratch;
    clift_status status =
        clift_alleles_predict(&scratch->alleles, &v->engine->batches[block.worker],
                              scratch->samples, block.count, v->options->forward_only, err);

    for (int i = 0; !status && i < block.count; i++)
        status = note_sample(v, block, i, err);
    return status || !v->has_profiles ? status : clift_block_store(block, v->profiles_file, err);
}

static clift_status score_outputs(const variants_job *v, clift_block block, clift_error *err)
{
    const variants_scratch *scratch = block.scratch;
    clift_status status =
        clift_differences_compute(scratch->differences, block, scratch->samples, err);

    for (int i = 0; !status && i < block.count; i++) {
        clift_differences_note(scratch->differences, block, i);
        status = clift_write_labels(v->run, &v->samples, &scratch->samples[i], block.notes, err);
    }
    return status;
}

static clift_status score_block(void *state, clift_block block, clift_error *err)
{
    const variants_job *v = state;
    const variants_scratch *scratch = block.scratch;
    clift_status status = CLIFT_OK;

    for (int i = 0; !status && i < block.count; i++)
        status = clift_variant_sample_load(&v->samples, block.first + i, &scratch->samples[i], err);
    if (!status && v->explainer.engine)
        status =
            clift_explain_block(&v->explainer, block, scratch->samples, scratch->explainer, err);
    if (!status) /* last, since the notes have the motifs that explaining finds */
        status = (v->differences.engine ? score_outputs : score_profiles)(v, block, err);
    for (int i = 0; i < block.count; i++)
        ks_free(&scratch->samples[i].text);
    return status;
}

static void advise(const void *state)
{
    const variants_job *v = state;
    const clift_observer *observer = &v->job->observer;

    if (v->samples.chosen) { /* the job that chose them has said all the rest */
        clift_advise_on_method(v->explainer.engine, observer);
        return;
    }
    clift_log_variant_reading(v->samples.variants, v->options->legacy_layout,
                              !v->differences.engine, observer);
    clift_log_inputs(observer, &v->samples.variant_inputs, "variants", "skipped.tsv");
    if (!v->options->forward_only)
        clift_dna_inputs_log_reversal(&v->samples.variant_inputs, observer);
    if (v->options->peaks) {
        clift_log_centring(observer, v->options->peaks, &v->samples.peaks->centring);
        clift_log_inputs(observer, &v->samples.peak_inputs, "peaks", "peak_scores.skipped.tsv");
    }
    if (v->differences.engine)
        clift_differences_advise(&v->differences, observer);
    clift_advise_on_method(v->engine, observer);
    if (v->explainer.engine)
        clift_advise_on_method(v->explainer.engine, observer);
    clift_advise_on_logits(v->engine, observer);
    clift_advise_on_bpnet(v->job->model, v->options->shap.task, false, observer);
}

static json_t *explanation_settings(const variants_job *v)
{
    const clift_shap_options *shap = &v->options->shap;
    if (!v->explainer.engine)
        return json_false();
    return json_pack("{so sb si sI}", "heads", clift_head_names(v->explainer.engine->heads),
                     "per_strand", shap->per_strand, "shuffles", shap->shuffles, "seed",
                     (json_int_t)shap->seed);
}

static json_t *settings_of(const variants_job *v)
{
    const clift_variants_options *options = v->options;
    const size_t *counts = v->samples.counts;
    // clang-format off
    return json_pack("{sI sI sI sI si sb sb so ss so}",
        "variants", (json_int_t)counts[CLIFT_SAMPLE_VARIANT],
        "null", (json_int_t)counts[CLIFT_SAMPLE_NULL],
        "peaks", (json_int_t)counts[CLIFT_SAMPLE_PEAK],
        "null_seed", (json_int_t)options->seed,
        "task", options->shap.task,
        "forward_only", options->forward_only,
        "profiles", v->has_profiles,
        "shap", explanation_settings(v),
        "dtype", options->float32 ? "float32" : "float16",
        "labels", clift_label_headings(options));
    // clang-format on
}

static void describe_amount(const variants_job *v, clift_work *work)
{
    const size_t *counts = v->samples.counts;
    clift_add_to_amount(work, "", counts[CLIFT_SAMPLE_VARIANT], "variant");
    if (v->explainer.engine)
        clift_add_to_amount(work, " explained against ", v->explainer.engine->references,
                            "shuffle");
    if (counts[CLIFT_SAMPLE_NULL])
        clift_add_to_amount(work, ", a null of ", counts[CLIFT_SAMPLE_NULL], "shuffled variant");
    if (counts[CLIFT_SAMPLE_PEAK])
        clift_add_to_amount(work, ", ", counts[CLIFT_SAMPLE_PEAK], "peak");
}

static clift_status check_request(const clift_work *work, clift_error *err)
{
    const clift_job *job = work->job;
    const clift_variants_options *options = work->options;
    const clift_model_info *model = &job->model->info;
    clift_status status;

    if (!job->genome || !options->variants || job->regions || job->fasta || job->tile ||
        job->bigwig || options->schema > CLIFT_SCHEMA_BED)
        return clift_fail(err, CLIFT_EINVAL,
                          "give a genome, and variants in a known schema; regions, sequences, "
                          "tiles and tracks do not apply");
    if ((status = clift_model_check_dna(job->model, err)) ||
        (!clift_has_profile(model) && (status = clift_differences_check(work, err))))
        return status;
    return clift_check_bpnet_task(model, options->shap.task, false, err);
}

static clift_status open_variants(void *state, clift_work *work, clift_error *err)
{
    variants_job *v = state;
    const clift_variants_options *options = v->options = work->options;
    clift_variant_samples *samples = &v->samples;
    clift_status status;

    v->job = work->job;
    v->run = work->overrides;
    if ((status = check_request(work, err)) ||
        (status = clift_variant_samples_open(work, &v->samples, err)))
        return status;
    for (int kind = 0; kind < CLIFT_SAMPLE_KINDS; kind++)
        work->samples += samples->counts[kind];
    work->skipped = clift_samples_skipped_count(samples->variant_inputs.samples);
    work->checksum = samples->variants->checksum;
    if (samples->chosen)
        clift_checksum_add(&work->checksum, samples->chosen,
                           work->samples * sizeof *samples->chosen);
    if (samples->peaks) {
        work->checksum.crc ^= samples->peaks->crc;
        clift_work_record_centring(work, &samples->peaks->centring);
    }
    clift_record_variant_reading(samples->variants, work);
    clift_work_add_input(work, options->variants);
    clift_work_add_input(work, options->peaks);
    const bool has_profile = clift_has_profile(&v->job->model->info);
    const clift_engine_setup setup = {.options.outputs =
                                          has_profile ? v->job->model->profile_outputs : NULL,
                                      .positions = clift_variant_positions(&v->job->model->info)};
    if ((options->explain && (status = clift_explainer_open(&v->explainer, work, samples, err))) ||
        (status = clift_work_start_engine(work, setup, &v->engine, err)) ||
        (status = clift_work_add_dna(work, &samples->variant_inputs, "skipped.tsv", err)) ||
        (options->peaks && (status = clift_work_add_dna(work, &samples->peak_inputs,
                                                        "peak_scores.skipped.tsv", err))))
        return status;
    if (!has_profile && (status = clift_differences_open(&v->differences, work, v->engine, err)))
        return status;
    if ((v->has_profiles = has_profile && (options->profiles || options->explain)))
        add_profiles_file(v, work);
    describe_amount(v, work);
    work->settings = settings_of(v);
    clift_record_kept_columns(samples->variants,
                              v->differences.engine ? &v->differences.columns : NULL, work);
    if (pseudocount_of(v))
        clift_work_add_setting(work, "pseudocount", json_integer(1));
    return CLIFT_OK;
}

/* The null's samples, which lie between the variants and the peaks, have no windows of their own.
 */
static clift_status checksum(const void *state, clift_checksum whole, clift_part part,
                             uint32_t *crc_share, clift_error *err)
{
    const clift_variant_samples *samples = &((const variants_job *)state)->samples;
    const size_t *counts = samples->counts;
    const size_t first_peak = counts[CLIFT_SAMPLE_VARIANT] + counts[CLIFT_SAMPLE_NULL];
    const size_t variants_end = CLIFT_MIN(part.end, counts[CLIFT_SAMPLE_VARIANT]);
    clift_status status = CLIFT_OK;

    for (size_t number = part.first; !status && number < variants_end; number++) {
        const size_t i = clift_variant_index(samples, number);
        if (!(status = clift_dna_checksum(&samples->variant_inputs, whole, (clift_part){i, i + 1},
                                          crc_share, err)))
            status = clift_variant_set_checksum(samples->variants, samples->variant_inputs.samples,
                                                i, whole, crc_share, err);
    }
    if (status || part.end <= first_peak)
        return status;
    const clift_part peaks = {CLIFT_MAX(part.first, first_peak) - first_peak,
                              part.end - first_peak};
    return clift_dna_checksum(&samples->peak_inputs, whole, peaks, crc_share, err);
}

static void close_variants(void *state)
{
    variants_job *v = state;
    if (v->explainer.engine) {
        clift_warn_of_unshuffled(&v->job->observer,
                                 clift_engine_unshuffled_count(v->explainer.engine), 0);
        clift_warn_of_sums(&v->job->observer, clift_engine_bad_sum_count(v->explainer.engine));
    }
    clift_engine_close(v->engine);
    clift_differences_release(&v->differences);
    clift_explainer_release(&v->explainer);
    clift_variant_samples_release(&v->samples);
}

static clift_status write_tables(const clift_finish *finish, clift_error *err)
{
    return json_object_get(finish->settings, "outputs") ? clift_write_differences_table(finish, err)
                                                        : clift_variants_finish(finish, err);
}

const clift_job_type clift_variants_type = {
    .name = "variants",
    .activity = "scoring",
    .results =
        "@(@(variant|peak)_@(scores|predictions)*.@(tsv|h5)|*_variant_scores.h5|skipped.tsv)",
    .state_size = sizeof(variants_job),
    .open = open_variants,
    .close = close_variants,
    .advise = advise,
    .make_scratch = make_scratch,
    .compute = score_block,
    .checksum = checksum,
    .finish = write_tables,
    .report = clift_gather_variants,
};
