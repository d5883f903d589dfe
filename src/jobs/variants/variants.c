/* The variants job. Workers note each row's effects; tables.c makes the tables from those. */
#include <math.h>

#include "base/log.h"
#include "jobs/dna_job.h"
#include "jobs/variants/alleles.h"
#include "jobs/variants/explain.h"
#include "jobs/variants/labels.h"
#include "jobs/variants/profiles.h"
#include "run/record.h"

typedef struct {
    const clift_job *job;
    const clift_variants_options *options;
    clift_variant_samples sites;
    clift_passes passes;
    clift_explainer explainer; /* without an engine unless it is wanted */
    clift_profiles profiles;   /* without a model unless they are wanted */

    clift_work work;
    clift_file_layout files[CLIFT_MAX_HEADS + 1]; /* the explainer's, then the profiles' */
    clift_variant_sample *batches;                /* [worker][row] */
    double *expected;                             /* [worker][allele]: a task's profile */
} variants_job;

static size_t profile_cells(const clift_model_info *model)
{
    return (size_t)model->profile_length * model->tracks_per_task;
}

static clift_effect measure(const variants_job *v, int worker, int row,
                            const clift_variant_sample *site, int fold)
{
    const clift_model_info *model = &v->job->model->info;
    const int alleles = site->kind == CLIFT_SAMPLE_PEAK ? 1 : CLIFT_ALLELES;
    double *first = v->expected + (size_t)worker * CLIFT_ALLELES * profile_cells(model);
    double *const expected[CLIFT_ALLELES] = {first, first + profile_cells(model)};
    clift_effect effect = {.counts = {1, 1}};

    for (int allele = 0; allele < alleles; allele++) {
        const clift_allele_prediction prediction =
            clift_passes_result(&v->passes, worker, row, allele, fold);
        effect.counts[allele] =
            clift_task_profile(model, v->options->shap.task, prediction, expected[allele]);
        if (v->profiles.model && site->kind == CLIFT_SAMPLE_VARIANT)
            clift_profiles_add(&v->profiles,
                               (clift_profile_share){worker, row, allele, fold, prediction.logits,
                                                     expected[allele], effect.counts[allele]});
    }
    if (alleles == CLIFT_ALLELES)
        clift_compare_profiles(model, &site->variant, expected, &effect);
    return effect;
}

static clift_status note_row(const variants_job *v, clift_block block, int row,
                             const clift_variant_sample *site, clift_error *err)
{
    for (int fold = 0; fold < v->job->model->info.fold_count; fold++) {
        const clift_effect effect = measure(v, block.worker, row, site, fold);
        if (!isfinite(log(effect.counts[1] / effect.counts[0]) + effect.jsd + effect.original_jsd))
            return clift_variant_sample_overflows(site, err);
        fwrite(&effect, sizeof effect, 1, block.notes);
    }
    return clift_write_labels(v->options, &v->sites, site, block.notes, err);
}

static clift_status score_block(void *context, clift_block block, clift_error *err)
{
    const variants_job *v = context;
    clift_variant_sample *sites = v->batches + block.worker * v->work.batch_rows;
    clift_status status = CLIFT_OK;

    for (int row = 0; !status && row < block.count; row++)
        status = clift_variant_sample_load(&v->sites, block.first + row, &sites[row], err);
    if (!status)
        status = clift_passes_run(&v->passes, block.worker, sites, block.count, err);
    for (int row = 0; !status && row < block.count; row++)
        status = note_row(v, block, row, &sites[row], err);
    if (!status && v->profiles.model)
        status = clift_profiles_store(&v->profiles, block, v->work.file_count - 1, err);
    if (!status && v->explainer.engine)
        status = clift_explain_block(&v->explainer, block, sites, err);
    return status;
}

static clift_status write_lists(void *context, clift_lists *lists, clift_error *err)
{
    const clift_variant_samples *sites = &((const variants_job *)context)->sites;
    clift_status status;
    FILE *file;

    if ((status = clift_lists_add(lists, "skipped.tsv", &file, err)) ||
        (status = clift_samples_write_skipped(sites->variant_inputs.rows, file, err)) ||
        !sites->peak_inputs.rows ||
        (status = clift_lists_add(lists, "peak_scores.skipped.tsv", &file, err)))
        return status;
    return clift_samples_write_skipped(sites->peak_inputs.rows, file, err);
}

static void advise(void *context)
{
    const variants_job *v = context;
    const clift_observer *observer = &v->job->observer;
    const clift_model_info *model = &v->job->model->info;
    const size_t *checks = v->sites.variants.census.checks;

    clift_log(observer, checks[CLIFT_ALLELE_NEITHER] ? CLIFT_WARNING : CLIFT_NOTE,
              "alleles against the genome: %zu match, %zu swapped, %zu neither",
              checks[CLIFT_ALLELE_MATCH], checks[CLIFT_ALLELE_SWAPPED],
              checks[CLIFT_ALLELE_NEITHER]);
    clift_log_inputs(observer, &v->sites.variant_inputs, "variants", "skipped.tsv");
    if (v->options->peaks)
        clift_log_inputs(observer, &v->sites.peak_inputs, "peaks", "peak_scores.skipped.tsv");
    if (model->kind == CLIFT_MODEL_CHROMBPNET_FULL)
        clift_log(observer, CLIFT_WARNING,
                  "this is a full ChromBPNet model, so the scores include the enzyme's bias; "
                  "the one to score with is its no-bias part, chrombpnet_nobias.h5");
    if (model->tasks > 1)
        clift_log(observer, CLIFT_NOTE, "scoring task %d of %d, counted from 0; see --task",
                  v->options->shap.task, model->tasks);
}

static json_t *explanation_settings(const variants_job *v)
{
    const clift_shap_options *shap = &v->options->shap;
    if (!v->explainer.engine)
        return json_false();
    const clift_heads *heads = v->explainer.engine->heads;
    json_t *names = json_array();
    for (int head = 0; head < heads->count; head++)
        names = clift_json_append(names, clift_json_text(heads->names[head]));
    return json_pack("{so sb si sI}", "heads", names, "per_strand", shap->per_strand, "shuffles",
                     shap->shuffles, "seed", (json_int_t)shap->seed);
}

static json_t *settings_of(const variants_job *v)
{
    const clift_variants_options *options = v->options;
    const size_t *counts = v->sites.counts;
    // clang-format off
    return json_pack("{sI sI sI sI si sb sb so ss so}",
        "variants", (json_int_t)counts[CLIFT_SAMPLE_VARIANT],
        "null", (json_int_t)counts[CLIFT_SAMPLE_NULL],
        "peaks", (json_int_t)counts[CLIFT_SAMPLE_PEAK],
        "null_seed", (json_int_t)options->seed,
        "task", options->shap.task,
        "forward_only", options->forward_only,
        "profiles", v->profiles.model != NULL,
        "shap", explanation_settings(v),
        "dtype", options->float32 ? "float32" : "float16",
        "labels", clift_label_headings(options));
    // clang-format on
}

/* The two engines share the workers and the blocks, so the smaller of each counts. */
static clift_status start_engines(variants_job *v, int batch_rows, clift_error *err)
{
    const clift_variants_options *options = v->options;
    clift_engine_options engine = {.rows = clift_variant_samples_total(&v->sites),
                                   .batch_rows = batch_rows};
    clift_status status;

    if (options->explain &&
        (status = clift_explainer_open(v->job, options, &v->sites, batch_rows, &v->explainer, err)))
        return status;
    const clift_engine *explaining = v->explainer.engine;
    if (explaining)
        engine.batch_rows = explaining->batch_rows;
    if ((status = clift_passes_open(v->job, engine, options->forward_only, &v->passes, err)))
        return status;
    const clift_engine *predicting = v->passes.engine,
                       *other = explaining ? explaining : predicting;
    v->work.workers = CLIFT_MIN(predicting->workers, other->workers);
    v->work.batch_rows = CLIFT_MIN(predicting->batch_rows, other->batch_rows);
    return CLIFT_OK;
}

static clift_status make_room(variants_job *v, clift_error *err)
{
    const clift_model_info *model = &v->job->model->info;
    const int workers = v->work.workers, rows = workers * v->work.batch_rows;

    if (!(v->batches = calloc(rows, sizeof *v->batches)) ||
        !(v->expected = calloc(workers * profile_cells(model), CLIFT_ALLELES * sizeof(double))))
        return clift_out_of_memory(err);
    for (int row = 0; row < rows; row++)
        if (!clift_variant_sample_allocate(&v->batches[row], model->sequence_length))
            return clift_out_of_memory(err);

    for (int head = 0; v->explainer.engine && head < v->explainer.engine->heads->count; head++)
        v->files[v->work.file_count++] = clift_explainer_layout(&v->explainer, head);
    if (!v->options->profiles && !v->options->explain)
        return CLIFT_OK;
    const clift_status status = clift_profiles_open(
        model, v->options, &v->work, v->sites.counts[CLIFT_SAMPLE_VARIANT], &v->profiles, err);
    v->files[v->work.file_count++] = v->profiles.layout;
    return status;
}

static void describe_amount(const variants_job *v, char *text, size_t size)
{
    const size_t *counts = v->sites.counts;
    int used = snprintf(text, size, "%zu variant%s", counts[CLIFT_SAMPLE_VARIANT],
                        counts[CLIFT_SAMPLE_VARIANT] == 1 ? "" : "s");
    if (v->explainer.engine)
        used += snprintf(text + used, size - used, " explained against %d shuffles",
                         v->explainer.engine->references);
    if (counts[CLIFT_SAMPLE_NULL])
        used += snprintf(text + used, size - used, ", a null of %zu", counts[CLIFT_SAMPLE_NULL]);
    if (counts[CLIFT_SAMPLE_PEAK])
        snprintf(text + used, size - used, ", %zu peaks", counts[CLIFT_SAMPLE_PEAK]);
}

static clift_status run(variants_job *v, clift_error *err)
{
    const clift_variant_samples *sites = &v->sites;
    const char *const others[] = {v->options->variants, v->options->peaks, NULL};
    clift_work *work = &v->work;
    char amount[160];
    clift_status status;

    work->input_crc = sites->variants.crc ^ sites->peaks.crc;
    if ((status = clift_dna_inputs_checksum(&sites->variant_inputs, &work->input_crc, err)) ||
        (v->options->peaks &&
         (status = clift_dna_inputs_checksum(&sites->peak_inputs, &work->input_crc, err))))
        return status;
    describe_amount(v, amount, sizeof amount);

    clift_work whole = *work;
    whole.amount = amount;
    whole.other_inputs = others;
    whole.rows = clift_variant_samples_total(sites);
    whole.skipped = clift_samples_skipped_count(sites->variant_inputs.rows);
    whole.settings = settings_of(v);
    return clift_work_run(v->job, &whole, err);
}

static clift_status check_request(const clift_job *job, const clift_variants_options *options,
                                  clift_error *err)
{
    const clift_model_info *model = &job->model->info;

    if (!job->genome || !options->variants || job->regions || job->fasta || job->tile ||
        job->bigwig || options->schema > CLIFT_SCHEMA_BED)
        return clift_fail(err, CLIFT_EINVAL,
                          "give a genome, and variants in a known schema; regions, sequences, "
                          "tiles and tracks do not apply");
    if (!model->sequence_length || !model->profile_length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no counts and profile heads, which variant scores compare; "
                          "clift ism gives the effect of substitutions on any output",
                          model->path);
    if (options->shap.task < 0 || options->shap.task >= model->tasks)
        return clift_fail(err, CLIFT_EINVAL, "%s has no task %d; it has %d, counted from 0",
                          model->path, options->shap.task, model->tasks);
    return CLIFT_OK;
}

clift_status clift_variants_job(const clift_job *job, const clift_variants_options *options,
                                clift_error *err)
{
    variants_job v = {.job = job,
                      .options = options,
                      .work = {.command = "variants",
                               .activity = "scoring",
                               .files = v.files,
                               .write_lists = write_lists,
                               .advise = advise,
                               .compute = score_block,
                               .context = &v}};
    clift_status status;
    int batch_rows;

    if (!(status = clift_work_begin(job, &batch_rows, err)) &&
        !(status = check_request(job, options, err)) &&
        !(status = clift_variant_samples_open(job, options, &v.sites, err)) &&
        !(status = start_engines(&v, batch_rows, err)) && !(status = make_room(&v, err)))
        status = run(&v, err);

    for (int row = 0; v.batches && row < v.work.workers * v.work.batch_rows; row++)
        clift_variant_sample_release(&v.batches[row]);
    free(v.batches);
    free(v.expected);
    clift_profiles_release(&v.profiles);
    clift_passes_release(&v.passes);
    clift_explainer_release(&v.explainer);
    clift_variant_samples_release(&v.sites);
    return status;
}
