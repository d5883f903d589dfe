/* DeepSHAP of both alleles against shared references, and their aligned difference. */
#ifndef CLIFT_JOBS_VARIANTS_EXPLAIN_H
#define CLIFT_JOBS_VARIANTS_EXPLAIN_H

#include "jobs/variants/samples.h"
#include "run/job_type.h"

enum { CLIFT_EXPLAINED_DATASETS = 2 * CLIFT_ALLELES + 1 };

/** Starts as {0}. */
typedef struct {
    clift_engine *engine;
    clift_dna_inputs inputs; /* the variants', of which it owns only the controls */
    clift_dataset datasets[CLIFT_EXPLAINED_DATASETS];
    clift_motif_set motifs; /* empty unless they are to be named */
} clift_explainer;

/** Adds a file for each head, which must be the work's first. Release it even on failure. */
CLIFT_NODISCARD clift_status clift_explainer_open(clift_explainer *explainer, clift_work *work,
                                                  const clift_variant_samples *samples,
                                                  clift_error *err);
void clift_explainer_release(clift_explainer *explainer);

/** A worker's buffer for allele 1's scores, while allele 2's are computed. */
float *clift_explainer_scratch(const clift_explainer *explainer, clift_allocations *memory);

/** Explains and stores those of the block's samples that are variants, and sets their `motif`. */
CLIFT_NODISCARD clift_status clift_explain_block(const clift_explainer *explainer,
                                                 clift_block block, clift_variant_sample *samples,
                                                 float *scratch, clift_error *err);

#endif
