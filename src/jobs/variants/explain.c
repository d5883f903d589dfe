#include "jobs/variants/explain.h"

#include "genome/bases.h"

enum { DIFFERENCE = CLIFT_ALLELES, SCORE_KINDS };

static size_t row_cells(const clift_explainer *explainer)
{
    return (size_t)explainer->engine->model->info.sequence_length * CLIFT_ACGT;
}

static float *scores_of(const clift_explainer *explainer, int worker, int kind, int head, int row)
{
    const clift_engine *engine = explainer->engine;
    const size_t batch = ((size_t)worker * SCORE_KINDS + kind) * engine->heads->count + head;
    return explainer->scores + (batch * engine->batch_rows + row) * row_cells(explainer);
}

static int8_t *one_hot_of(const clift_explainer *explainer, int worker, int allele, int row)
{
    const size_t batch = (size_t)worker * CLIFT_ALLELES + allele;
    return explainer->one_hot +
           (batch * explainer->engine->batch_rows + row) * row_cells(explainer);
}

clift_status clift_explainer_open(const clift_job *job, const clift_variants_options *options,
                                  const clift_variant_samples *sites, int batch_rows,
                                  clift_explainer *explainer, clift_error *err)
{
    const size_t length = job->model->info.sequence_length;
    const clift_stored_type type = options->float32 ? CLIFT_STORED_FLOAT32 : CLIFT_STORED_FLOAT16;
    const clift_dataset datasets[CLIFT_EXPLAINED_DATASETS] = {
        {"allele1_hyp_scores", type, 2, {length, CLIFT_ACGT}},
        {"allele2_hyp_scores", type, 2, {length, CLIFT_ACGT}},
        {"difference", type, 2, {length, CLIFT_ACGT}},
        {"allele1_seqs", CLIFT_STORED_INT8, 2, {length, CLIFT_ACGT}},
        {"allele2_seqs", CLIFT_STORED_INT8, 2, {length, CLIFT_ACGT}},
    };
    const clift_engine_options engine_options = {.shap = &options->shap,
                                                 .rows = clift_variant_samples_total(sites),
                                                 .batch_rows = batch_rows};
    clift_status status;

    memcpy(explainer->datasets, datasets, sizeof datasets);
    explainer->inputs = sites->variant_inputs;
    explainer->inputs.controls = NULL;
    /* As in the shap job, the count of a smoothed control stays at zero. */
    if ((status =
             clift_dna_inputs_open_controls(&explainer->inputs, CLIFT_SMOOTHED_COUNTS_ZERO, err)) ||
        (status =
             clift_engine_start(job->model, job->device, engine_options, &explainer->engine, err)))
        return status;

    const clift_engine *engine = explainer->engine;
    const size_t cells = (size_t)engine->workers * engine->batch_rows * row_cells(explainer);
    for (int head = 0; head < engine->heads->count; head++)
        explainer->names[head] =
            clift_safe_name("", engine->heads->names[head], "_variant_scores.h5");
    explainer->scores = calloc(cells * SCORE_KINDS * engine->heads->count, sizeof(float));
    explainer->one_hot = calloc(cells, CLIFT_ALLELES);
    return explainer->scores && explainer->one_hot ? CLIFT_OK : clift_out_of_memory(err);
}

void clift_explainer_release(clift_explainer *explainer)
{
    free(explainer->one_hot);
    free(explainer->scores);
    clift_engine_close(explainer->engine);
    clift_controls_close(explainer->inputs.controls);
}

clift_file_layout clift_explainer_layout(const clift_explainer *explainer, int head)
{
    return (clift_file_layout){explainer->names[head].text, explainer->inputs.count,
                               explainer->datasets, CLIFT_EXPLAINED_DATASETS, 0};
}

/* Where the two windows fall out of step, and by how many bases. */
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

/* Turns a reference of allele 1 into one of allele 2, in which every base that both have meets the
 * same reference base. The bases that fall out at one end of the tail come in at the other. */
static void follow_indel(gap at, size_t length, uint8_t *reference, uint8_t *scratch)
{
    uint8_t *tail = reference + at.start;
    const size_t size = length - at.start, turn = at.longer ? size - at.extra : at.extra;

    memcpy(scratch, tail, turn);
    memmove(tail, tail + turn, size - turn);
    memcpy(tail + size - turn, scratch, turn);
}

static void load_allele(const clift_explainer *explainer, int worker,
                        const clift_variant_sample *sites, int count, int allele)
{
    const clift_engine *engine = explainer->engine;
    const clift_tray *tray = &engine->trays[worker];
    const size_t length = engine->model->info.sequence_length;
    int8_t *one_hot = one_hot_of(explainer, worker, allele, 0);

    for (int row = 0; row < count; row++)
        memcpy(tray->bases + row * length, sites[row].windows[allele], length);
    clift_one_hot(tray->bases, count * length, one_hot);
    if (allele == 0)
        clift_engine_shuffle(engine, worker, count);
    for (int r = 0; allele == 1 && r < engine->references * count; r++)
        follow_indel(gap_of(&sites[r % count].variant, length), length,
                     tray->references + r * length, tray->shuffle_scratch);
}

static clift_status explain_allele(const clift_explainer *explainer, int worker,
                                   const clift_variant_sample *sites, int count, int allele,
                                   clift_error *err)
{
    const clift_engine *engine = explainer->engine;

    load_allele(explainer, worker, sites, count, allele);
    const clift_status status = clift_engine_compute(engine, worker, count, err);
    for (int row = 0; !status && row < count; row++) {
        if (!clift_engine_row_is_finite(engine, worker, row))
            return clift_variant_sample_overflows(&sites[row], err);
        for (int head = 0; head < engine->heads->count; head++)
            clift_engine_scores(engine, worker, row, head,
                                scores_of(explainer, worker, allele, head, row), NULL);
    }
    return status;
}

/* Projected scores, allele 2's minus allele 1's, at the longer allele's positions. */
static void subtract(const clift_explainer *explainer, int worker, int head, int row,
                     const clift_variant_sample *site)
{
    const size_t length = explainer->engine->model->info.sequence_length;
    const gap at = gap_of(&site->variant, length);
    float *difference = scores_of(explainer, worker, DIFFERENCE, head, row);

    memset(difference, 0, row_cells(explainer) * sizeof *difference);
    for (int allele = 0; allele < CLIFT_ALLELES; allele++) {
        const float *scores = scores_of(explainer, worker, allele, head, row);
        const size_t shift = allele == at.longer ? 0 : at.extra;
        for (size_t i = 0; i < length - shift; i++) {
            const uint8_t base = site->windows[allele][i];
            if (base == CLIFT_BASE_UNKNOWN)
                continue;
            const float score = scores[i * CLIFT_ACGT + base];
            difference[(i < at.start ? i : i + shift) * CLIFT_ACGT + base] +=
                allele ? score : -score;
        }
    }
}

clift_status clift_explain_block(const clift_explainer *explainer, clift_block block,
                                 const clift_variant_sample *sites, clift_error *err)
{
    const clift_engine *engine = explainer->engine;
    const int worker = block.worker;
    clift_status status = CLIFT_OK;
    int count = 0;

    for (; !status && count < block.count && sites[count].kind == CLIFT_SAMPLE_VARIANT; count++)
        status = clift_dna_inputs_load_controls(&explainer->inputs, sites[count].index,
                                                &engine->trays[worker], count, err);
    for (int allele = 0; !status && count && allele < CLIFT_ALLELES; allele++)
        status = explain_allele(explainer, worker, sites, count, allele, err);

    for (int head = 0; !status && head < engine->heads->count; head++) {
        const void *values[CLIFT_EXPLAINED_DATASETS] = {
            scores_of(explainer, worker, 0, head, 0), scores_of(explainer, worker, 1, head, 0),
            scores_of(explainer, worker, DIFFERENCE, head, 0), one_hot_of(explainer, worker, 0, 0),
            one_hot_of(explainer, worker, 1, 0)};
        for (int row = 0; row < count; row++)
            subtract(explainer, worker, head, row, &sites[row]);
        status = clift_block_store(block, head, values, err);
    }
    return status;
}
