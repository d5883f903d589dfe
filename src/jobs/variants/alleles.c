#include "jobs/variants/alleles.h"

#include <math.h>
#include <string.h>

#include "model/profile.h"

typedef struct {
    const clift_alleles *results;
    const clift_model_info *model;
    clift_batch *batch;
    const clift_variant_sample *samples;
    int allele;
} allele_run;

/* The variant's place on the reverse strand, and on the forward one. */
clift_span clift_variant_positions(const clift_model_info *model)
{
    const int length = model->sequence_length;
    return (clift_span){length - 1 - length / 2, length / 2 + 1};
}

clift_alleles clift_alleles_allocate(const clift_engine *engine, clift_allocations *memory)
{
    const clift_model_info *model = &engine->model->info;
    const size_t predictions = (size_t)engine->batch_size * CLIFT_ALLELES * model->fold_count;
    clift_alleles alleles;
    alleles.logits = clift_allocate(memory, predictions * clift_logit_count(model), sizeof(float));
    alleles.counts =
        clift_allocate(memory, predictions * clift_logcount_count(model), sizeof(double));
    alleles.chosen = clift_allocate(memory, engine->batch_size, sizeof(int));
    return alleles;
}

clift_allele_prediction clift_alleles_result(const clift_alleles *alleles,
                                             const clift_model_info *model, int sample, int allele,
                                             int fold)
{
    const size_t place = ((size_t)sample * CLIFT_ALLELES + allele) * model->fold_count + fold;
    return (clift_allele_prediction){alleles->logits + place * clift_logit_count(model),
                                     alleles->counts + place * clift_logcount_count(model)};
}

/* Adds one strand's outputs; the forward strand must come first. Counts are averaged, not their
 * logs. */
static void add_strand(const allele_run *run, int place, int allele, int fold, bool reverse)
{
    const clift_model_info *model = run->model;
    const clift_allele_prediction result =
        clift_alleles_result(run->results, model, run->results->chosen[place], allele, fold);
    const float *logits = clift_batch_fold_output(run->batch, fold, model->logits_output, place);
    const float *logcounts =
        clift_batch_fold_output(run->batch, fold, model->logcounts_output, place);

    if (reverse)
        clift_average_strands(model, model->logits_output, result.logits, logits);
    else
        memcpy(result.logits, logits, clift_logit_count(model) * sizeof *logits);
    for (int c = 0; c < (int)clift_logcount_count(model); c++) {
        const int own = reverse ? clift_mirror_index(model, model->logcounts_output, c) : c;
        const double count = exp((double)logcounts[own]);
        result.counts[c] = reverse ? (result.counts[c] + count) / 2 : count;
    }
}

/* Allele 2 then needs no pass of its own: only the positions that it affects are recomputed. */
static bool is_substitution(const clift_variant_sample *sample)
{
    return sample->kind != CLIFT_SAMPLE_PEAK && sample->variant.lengths[0] == 1 &&
           sample->variant.lengths[1] == 1;
}

static void load_substitution(clift_batch *batch, int place, const clift_variant_sample *sample,
                              bool reverse)
{
    const clift_span positions = batch->engine->positions;
    const int centre = positions.end - 1;
    float *change = batch->substitutions + place * CLIFT_ACGT;

    batch->positions[place] = reverse ? 0 : (float)(centre - positions.begin);
    memset(change, 0, CLIFT_ACGT * sizeof *change);
    for (int allele = 0; is_substitution(sample) && allele < CLIFT_ALLELES; allele++) {
        const int base = sample->windows[allele][centre];
        change[reverse ? CLIFT_ACGT - 1 - base : base] += allele ? 1 : -1;
        batch->substitution_count = 1;
    }
}

/* Turns a sample's outputs into allele 2's. */
static void add_changes(const allele_run *run, int place, int fold)
{
    for (int i = 0; i < 2; i++) {
        const int output = i ? run->model->logcounts_output : run->model->logits_output;
        float *values = clift_batch_fold_output(run->batch, fold, output, place);
        const float *changes =
            clift_batch_result(run->batch, fold, CLIFT_PORT_OUTPUT_CHANGE, output, place);
        for (size_t cell = 0; cell < run->model->outputs[output].size; cell++)
            values[cell] += changes[cell];
    }
}

static clift_status run_strand(const allele_run *run, bool reverse, clift_error *err)
{
    clift_batch *batch = run->batch;
    const int *chosen = run->results->chosen;

    batch->substitution_count = 0;
    for (int place = 0; place < batch->count; place++)
        load_substitution(batch, place, &run->samples[chosen[place]], reverse);
    const clift_status status = clift_batch_compute(batch, err);
    for (int place = 0; !status && place < batch->count; place++)
        for (int fold = 0; fold < run->model->fold_count; fold++) {
            add_strand(run, place, run->allele, fold, reverse);
            if (!is_substitution(&run->samples[chosen[place]]))
                continue;
            add_changes(run, place, fold);
            add_strand(run, place, 1, fold, reverse);
        }
    return status;
}

static clift_status run_allele(const allele_run *run, int count, bool forward_only,
                               clift_error *err)
{
    const size_t length = run->model->sequence_length;
    clift_batch *batch = run->batch;
    clift_status status;

    batch->count = 0;
    for (const clift_variant_sample *sample = run->samples; sample < run->samples + count;
         sample++) {
        if (run->allele && (sample->kind == CLIFT_SAMPLE_PEAK || is_substitution(sample)))
            continue;
        memcpy(batch->bases + batch->count * length, sample->windows[run->allele], length);
        if ((status = clift_dna_inputs_load_controls(sample->inputs, sample->index, batch,
                                                     batch->count, err)))
            return status;
        run->results->chosen[batch->count++] = (int)(sample - run->samples);
    }
    if (batch->count == 0)
        return CLIFT_OK;
    if ((status = run_strand(run, false, err)) || forward_only)
        return status;
    clift_dna_inputs_reverse_complement(run->samples->inputs, batch);
    return run_strand(run, true, err);
}

clift_status clift_alleles_predict(const clift_alleles *alleles, clift_batch *batch,
                                   const clift_variant_sample *samples, int count,
                                   bool forward_only, clift_error *err)
{
    allele_run run = {alleles, &batch->engine->model->info, batch, samples, 0};
    clift_status status = CLIFT_OK;
    for (; !status && run.allele < CLIFT_ALLELES; run.allele++)
        status = run_allele(&run, count, forward_only, err);
    return status;
}
