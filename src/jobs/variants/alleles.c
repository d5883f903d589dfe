#include "jobs/variants/alleles.h"

#include <math.h>

#include "genome/bases.h"
#include "model/profile.h"

static size_t logit_cells(const clift_model_info *model)
{
    return model->outputs[model->logits_output].size;
}

static size_t count_cells(const clift_model_info *model)
{
    return model->outputs[model->logcounts_output].size;
}

clift_status clift_passes_open(const clift_job *job, clift_engine_options options,
                               bool forward_only, clift_passes *passes, clift_error *err)
{
    const clift_model_info *model = &job->model->info;
    const int length = model->sequence_length;

    /* The variant's place on the reverse strand, and on the forward one. */
    options.sites = (clift_span){length - 1 - length / 2, length / 2 + 1};
    const clift_status status =
        clift_engine_start(job->model, job->device, options, &passes->engine, err);
    if (status)
        return status;

    const size_t rows = (size_t)passes->engine->workers * passes->engine->batch_rows;
    const size_t predictions = rows * CLIFT_ALLELES * model->fold_count;
    passes->forward_only = forward_only;
    passes->logits = calloc(predictions * logit_cells(model), sizeof *passes->logits);
    passes->counts = calloc(predictions * count_cells(model), sizeof *passes->counts);
    passes->chosen = calloc(rows, sizeof *passes->chosen);
    return passes->logits && passes->counts && passes->chosen ? CLIFT_OK : clift_out_of_memory(err);
}

void clift_passes_release(clift_passes *passes)
{
    free(passes->chosen);
    free(passes->counts);
    free(passes->logits);
    clift_engine_close(passes->engine);
}

clift_allele_prediction clift_passes_result(const clift_passes *passes, int worker, int row,
                                            int allele, int fold)
{
    const clift_model_info *model = &passes->engine->model->info;
    const size_t site = (size_t)worker * passes->engine->batch_rows + row;
    const size_t place = (site * CLIFT_ALLELES + allele) * model->fold_count + fold;
    return (clift_allele_prediction){passes->logits + place * logit_cells(model),
                                     passes->counts + place * count_cells(model)};
}

/* Takes in one strand's outputs: the forward one's first. Counts are averaged, not their logs. */
static void take_strand(const clift_model_info *model, float *const *outputs, int row, bool reverse,
                        clift_allele_prediction result)
{
    const float *logits = outputs[model->logits_output] + row * logit_cells(model);
    const float *logcounts = outputs[model->logcounts_output] + row * count_cells(model);

    if (reverse)
        clift_average_strands(model, model->logits_output, result.logits, logits);
    else
        memcpy(result.logits, logits, logit_cells(model) * sizeof *logits);
    for (int c = 0; c < (int)count_cells(model); c++) {
        const int own = reverse ? clift_mirror_index(model, model->logcounts_output, c) : c;
        const double count = exp((double)logcounts[own]);
        result.counts[c] = reverse ? (result.counts[c] + count) / 2 : count;
    }
}

/* Allele 2 then needs no pass of its own: only the rows that its one base reaches are computed. */
static bool is_point(const clift_variant_sample *site)
{
    return site->kind != CLIFT_SAMPLE_PEAK && site->variant.lengths[0] == 1 &&
           site->variant.lengths[1] == 1;
}

static void load_mutation(const clift_engine *engine, const clift_tray *tray, int row,
                          const clift_variant_sample *site, bool reverse)
{
    const int centre = engine->sites.end - 1;
    float *change = tray->changes + row * CLIFT_ACGT;

    tray->sites[row] = reverse ? 0 : (float)(centre - engine->sites.begin);
    memset(change, 0, CLIFT_ACGT * sizeof *change);
    for (int allele = 0; is_point(site) && allele < CLIFT_ALLELES; allele++) {
        const int base = site->windows[allele][centre];
        change[reverse ? CLIFT_ACGT - 1 - base : base] += allele ? 1 : -1;
    }
}

/* Turns a row's outputs into allele 2's. */
static void add_changes(const clift_model_info *model, float *const *outputs, int row)
{
    for (int output = 0; output < model->output_count; output++) {
        const size_t cells = model->outputs[output].size;
        for (size_t i = row * cells; i < (row + 1) * cells; i++)
            outputs[output][i] += outputs[model->output_count + output][i];
    }
}

/* Runs the `count` chosen sites, which are on the tray. */
static clift_status run_strand(const clift_passes *passes, int worker,
                               const clift_variant_sample *sites, int count, int allele,
                               bool reverse, clift_error *err)
{
    const clift_engine *engine = passes->engine;
    const clift_model_info *model = &engine->model->info;
    const clift_tray *tray = &engine->trays[worker];
    const int *chosen = passes->chosen + worker * engine->batch_rows;
    bool has_points = false;

    for (int row = 0; row < count; row++) {
        load_mutation(engine, tray, row, &sites[chosen[row]], reverse);
        has_points |= is_point(&sites[chosen[row]]);
    }
    const clift_status status = has_points
                                    ? clift_engine_compute_changes(engine, worker, count, err)
                                    : clift_engine_compute(engine, worker, count, err);
    for (int row = 0; !status && row < count; row++)
        for (int fold = 0; fold < engine->fold_count; fold++) {
            take_strand(model, tray->folds[fold], row, reverse,
                        clift_passes_result(passes, worker, chosen[row], allele, fold));
            if (!is_point(&sites[chosen[row]]))
                continue;
            add_changes(model, tray->folds[fold], row);
            take_strand(model, tray->folds[fold], row, reverse,
                        clift_passes_result(passes, worker, chosen[row], 1, fold));
        }
    return status;
}

static clift_status run_allele(const clift_passes *passes, int worker,
                               const clift_variant_sample *sites, int site_count, int allele,
                               clift_error *err)
{
    const clift_engine *engine = passes->engine;
    const clift_tray *tray = &engine->trays[worker];
    const size_t length = engine->model->info.sequence_length;
    int *chosen = passes->chosen + worker * engine->batch_rows, count = 0;
    clift_status status;

    for (const clift_variant_sample *site = sites; site < sites + site_count; site++) {
        if (allele && (site->kind == CLIFT_SAMPLE_PEAK || is_point(site)))
            continue;
        memcpy(tray->bases + count * length, site->windows[allele], length);
        if ((status = clift_dna_inputs_load_controls(site->inputs, site->index, tray, count, err)))
            return status;
        chosen[count++] = (int)(site - sites);
    }
    if (count == 0)
        return CLIFT_OK;
    if ((status = run_strand(passes, worker, sites, count, allele, false, err)) ||
        passes->forward_only)
        return status;
    clift_dna_inputs_reverse_complement(sites->inputs, count, tray);
    return run_strand(passes, worker, sites, count, allele, true, err);
}

clift_status clift_passes_run(const clift_passes *passes, int worker,
                              const clift_variant_sample *sites, int count, clift_error *err)
{
    const clift_status status = run_allele(passes, worker, sites, count, 0, err);
    return status ? status : run_allele(passes, worker, sites, count, 1, err);
}
