/* Predicting both alleles of a batch of sites, on both strands, with every fold. */
#ifndef CLIFT_JOBS_VARIANTS_ALLELES_H
#define CLIFT_JOBS_VARIANTS_ALLELES_H

#include "jobs/variants/effects.h"
#include "jobs/variants/samples.h"

/** Starts as {0}. */
typedef struct {
    clift_engine *engine;
    bool forward_only;
    float *logits; /* [worker][row][allele][fold] */
    double *counts;
    int *chosen; /* [worker][row]: the sites that are on the tray */
} clift_passes;

/** Release the passes even on failure. */
CLIFT_NODISCARD clift_status clift_passes_open(const clift_job *job, clift_engine_options options,
                                               bool forward_only, clift_passes *passes,
                                               clift_error *err);
void clift_passes_release(clift_passes *passes);

/** Runs up to the engine's batch of sites. */
CLIFT_NODISCARD clift_status clift_passes_run(const clift_passes *passes, int worker,
                                              const clift_variant_sample *sites, int count,
                                              clift_error *err);

/** For one of the sites that the worker last ran. */
clift_allele_prediction clift_passes_result(const clift_passes *passes, int worker, int row,
                                            int allele, int fold);

#endif
