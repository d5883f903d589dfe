#include "jobs/variants/explain.h"

#include <math.h>
#include <string.h>

#include "engine/scores.h"
#include "genome/bases.h"
#include "jobs/head_files.h"
#include "jobs/jobs.h"
#include "model/profile.h"

/* The datasets. Scores and sequences have one for each allele. */
enum { SCORES, DIFFERENCE = CLIFT_ALLELES, SEQUENCES };

static clift_status read_motifs(clift_motif_set *motifs, clift_work *work, clift_error *err)
{
    const char *path = work->overrides->motifs;
    const clift_status status =
        clift_input_cache_motifs(work->context.inputs, path, &work->job->observer, motifs, err);

    clift_work_add_input(work, path);
    clift_work_add_setting(work, "motifs", json_sprintf("%08x", motifs->checksum));
    return status;
}

clift_status clift_explainer_open(clift_explainer *explainer, clift_work *work,
                                  const clift_variant_samples *samples, clift_error *err)
{
    static const char *const names[CLIFT_EXPLAINED_DATASETS] = {
        "allele1_hyp_scores", "allele2_hyp_scores", "difference", "allele1_seqs", "allele2_seqs"};
    const clift_job *job = work->job;
    const clift_variants_options *options = work->options;
    const clift_stored_type type = options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    clift_engine_setup setup = {.options = clift_options_for_shap(&options->shap, 0)};
    clift_status status;

    setup.options.outputs = job->model->profile_outputs;
    explainer->inputs = samples->variant_inputs;
    explainer->inputs.controls = NULL;
    if (work->overrides->motifs && (status = read_motifs(&explainer->motifs, work, err)))
        return status;
    /* As in the shap job, the count of a smoothed control stays at zero. */
    if ((status =
             clift_dna_inputs_open_controls(&explainer->inputs, CLIFT_SMOOTHED_COUNTS_ZERO, err)) ||
        (status = clift_work_start_engine(work, setup, &explainer->engine, err)))
        return status;
    for (int d = 0; d < CLIFT_EXPLAINED_DATASETS; d++)
        explainer->datasets[d] = (clift_dataset){names[d],
                                                 d < SEQUENCES ? type : CLIFT_STORED_INT8,
                                                 2,
                                                 {job->model->info.sequence_length, CLIFT_ACGT}};
    clift_add_head_files(work, explainer->engine,
                         (clift_file_layout){"_variant_scores.h5", explainer->datasets,
                                             CLIFT_EXPLAINED_DATASETS,
                                             .samples = samples->counts[CLIFT_SAMPLE_VARIANT]});
    return CLIFT_OK;
}

void clift_explainer_release(clift_explainer *explainer)
{
    clift_engine_close(explainer->engine);
    clift_controls_close(explainer->inputs.controls);
}

static size_t score_cells(const clift_engine *engine)
{
    return (size_t)clift_engine_scored_length(engine) * CLIFT_ACGT;
}

float *clift_explainer_scratch(const clift_explainer *explainer, clift_allocations *memory)
{
    const clift_engine *engine = explainer->engine;
    return clift_allocate(memory, (size_t)engine->heads->count * engine->batch_size,
                          score_cells(engine) * sizeof(float));
}

/* Where an indel shifts one window against the other, and by how many bases. */
typedef struct {
    size_t start, extra;
    int longer;
} gap;

static gap gap_of(const clift_variant *variant, size_t length)
{
    const int longer = variant->lengths[1] > variant->lengths[0];
    const size_t shared = variant->lengths[!longer];
    return (gap){length / 2 + shared, variant->lengths[longer] - shared, longer};
}

/* Turns a reference of allele 1 into one of allele 2, so that every base the alleles share keeps
 * its reference base. This rotates the part after the indel. */
static void follow_indel(gap at, size_t length, uint8_t *reference, uint8_t *scratch)
{
    uint8_t *tail = reference + at.start;
    const size_t size = length - at.start, shift = at.longer ? size - at.extra : at.extra;

    memcpy(scratch, tail, shift);
    memmove(tail, tail + shift, size - shift);
    memcpy(tail + size - shift, scratch, shift);
}

static clift_status explain_allele(clift_batch *batch, clift_block block,
                                   const clift_variant_sample *samples, int allele,
                                   clift_error *err)
{
    const size_t length = clift_engine_scored_length(batch->engine);
    const int count = batch->count;

    for (int i = 0; i < count; i++)
        memcpy(batch->bases + i * length, samples[i].windows[allele], length);
    clift_one_hot(batch->bases, count * length,
                  clift_block_values(block, 0, SEQUENCES + allele, 0));
    if (allele == 0)
        clift_batch_shuffle(batch);
    for (int r = 0; allele == 1 && r < batch->engine->references * count; r++)
        follow_indel(gap_of(&samples[r % count].variant, length), length,
                     batch->references + r * length, batch->shuffle_scratch);

    const clift_status status = clift_batch_compute(batch, err);
    for (int i = 0; !status && i < count; i++)
        if (!clift_batch_is_finite(batch, i))
            return clift_refuse_variant_sample(&samples[i], clift_batch_why_not_finite(batch, i),
                                               err);
    return status;
}

/* Projected scores, allele 2's minus allele 1's, at the longer allele's positions. */
static void subtract(clift_block block, int head, int number, const clift_variant_sample *sample,
                     size_t length)
{
    const gap at = gap_of(&sample->variant, length);
    float *difference = clift_block_values(block, head, DIFFERENCE, number);

    memset(difference, 0, length * CLIFT_ACGT * sizeof *difference);
    for (int allele = 0; allele < CLIFT_ALLELES; allele++) {
        const float *scores = clift_block_values(block, head, SCORES + allele, number);
        const size_t shift = allele == at.longer ? 0 : at.extra;
        for (size_t i = 0; i < length - shift; i++) {
            const uint8_t base = sample->windows[allele][i];
            if (base == CLIFT_BASE_UNKNOWN)
                continue;
            const float score = scores[i * CLIFT_ACGT + base];
            difference[(i < at.start ? i : i + shift) * CLIFT_ACGT + base] +=
                allele ? score : -score;
        }
    }
}

/* Scores of the counts and of the profile are not on one scale, so there the first head decides. */
static void name_motif(const clift_explainer *explainer, clift_block block, int head, int number,
                       clift_variant_sample *sample)
{
    const clift_engine *engine = explainer->engine;
    clift_scored_allele alleles[CLIFT_ALLELES];

    if (head && clift_has_profile(&engine->model->info))
        return;
    for (int allele = 0; allele < CLIFT_ALLELES; allele++)
        alleles[allele] = (clift_scored_allele){
            sample->windows[allele], clift_block_values(block, head, SCORES + allele, number),
            sample->variant.lengths[allele]};
    const clift_motif_change change =
        clift_name_variant(&explainer->motifs, alleles, clift_engine_scored_length(engine),
                           engine->heads->targets[head].kind != CLIFT_TARGET_SUM);
    if (!head || !sample->motif.site.motif ||
        (change.site.motif && fabsf(change.site.score) > fabsf(sample->motif.site.score)))
        sample->motif = change;
}

clift_status clift_explain_block(const clift_explainer *explainer, clift_block block,
                                 clift_variant_sample *samples, float *scratch, clift_error *err)
{
    const clift_engine *engine = explainer->engine;
    const size_t cells = score_cells(engine);
    clift_batch *batch = &engine->batches[block.worker];
    clift_status status = CLIFT_OK;
    int count = 0;

    for (; !status && count < block.count && samples[count].kind == CLIFT_SAMPLE_VARIANT; count++)
        status = clift_dna_inputs_load_controls(&explainer->inputs, samples[count].index, batch,
                                                count, err);
    batch->count = count;
    if (status || !count || (status = explain_allele(batch, block, samples, 0, err)))
        return status;
    for (int i = 0; i < engine->heads->count * count; i++)
        batch->bad_sums +=
            !clift_batch_scores(batch, i / count, i % count, scratch + i * cells, NULL).adds_up;

    status = explain_allele(batch, block, samples, 1, err);
    for (int head = 0; !status && head < engine->heads->count; head++) {
        memcpy(clift_block_values(block, head, SCORES, 0), scratch + head * cells * count,
               count * cells * sizeof *scratch);
        for (int i = 0; i < count; i++) {
            float *scores = clift_block_values(block, head, SCORES + 1, i);
            batch->bad_sums += !clift_batch_scores(batch, head, i, scores, NULL).adds_up;
            subtract(block, head, i, &samples[i], cells / CLIFT_ACGT);
            if (explainer->motifs.count)
                name_motif(explainer, block, head, i, &samples[i]);
        }
        status = clift_block_store(block, head, err);
    }
    return status;
}
