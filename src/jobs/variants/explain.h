/* DeepSHAP of both alleles against shared references, and their aligned difference. */
#ifndef CLIFT_JOBS_VARIANTS_EXPLAIN_H
#define CLIFT_JOBS_VARIANTS_EXPLAIN_H

#include "base/safe_name.h"
#include "jobs/variants/samples.h"
#include "run/runner.h"

enum { CLIFT_EXPLAINED_DATASETS = 2 * CLIFT_ALLELES + 1 };

/** Starts as {0}. It has a file for each of the engine's heads. */
typedef struct {
    clift_engine *engine;
    clift_dna_inputs inputs; /* the variants', of which it owns only the controls */
    clift_dataset datasets[CLIFT_EXPLAINED_DATASETS];
    clift_name_buffer names[CLIFT_MAX_HEADS];
    float *scores;   /* [worker][allele][head][row], and the differences as a third allele */
    int8_t *one_hot; /* [worker][allele][row] */
} clift_explainer;

/** Release the explainer even on failure. */
CLIFT_NODISCARD clift_status clift_explainer_open(const clift_job *job,
                                                  const clift_variants_options *options,
                                                  const clift_variant_samples *sites,
                                                  int batch_rows, clift_explainer *explainer,
                                                  clift_error *err);
void clift_explainer_release(clift_explainer *explainer);

clift_file_layout clift_explainer_layout(const clift_explainer *explainer, int head);

/** Explains those of the block's sites that are variants, and stores them in the files from 0. */
CLIFT_NODISCARD clift_status clift_explain_block(const clift_explainer *explainer,
                                                 clift_block block,
                                                 const clift_variant_sample *sites,
                                                 clift_error *err);

#endif
