/* Any job, with a say in how its input is read. Part of clift.h. */
#ifndef CLIFT_API_RUN_H
#define CLIFT_API_RUN_H

#include "eval.h"
#include "footprint.h"
#include "ism.h"
#include "shap_rule.h"
#include "variants.h"

/** Where in a region its window is centred. */
typedef enum { CLIFT_CENTRE_AUTO, CLIFT_CENTRE_SUMMIT, CLIFT_CENTRE_MIDPOINT } clift_centre;

/** The values of an input other than the sequence. */
typedef struct {
    const char *name;
    /** A text table or a .npy file, with a row for each row of the regions or the variants, or for
     *  each FASTA record, even if that is skipped. Null for zeros. */
    const char *path;
} clift_extra_input;

typedef struct {
    size_t size; /* sizeof(clift_run_options) */

    /* Set one of these, which chooses the job. */
    const clift_predict_job_options *predict;
    const clift_shap_job_options *shap;
    const clift_ism_options *ism;
    const clift_variants_options *variants;
    const clift_footprint_job_options *footprint;
    const clift_eval_job_options *eval;

    /* Zero leaves each of these to be told from the file. run.json has the outcome in "inputs". */
    clift_centre centre; /* of regions, and of the peaks of a variants job */
    /** Of a table of variants, as in "chr=CHR,pos=3": headings, or numbers from 1. The keys are
     * chr, pos, start, end, allele1, allele2, id, variant, genome_allele and effect_allele. */
    const char *columns;

    clift_shap_rule shap_rule; /* these two are as in clift_engine_options */
    bool logits;
    /** Of variants: average both strands for a model without a profile too. */
    bool rc_average;
    const clift_extra_input *extra_inputs;
    size_t extra_input_count;

    const clift_marginalize_options *marginalize; /* chooses the job, as the first six do */
    bool stranded; /* score a region of the minus strand on that strand */

    /* These three are for variants. */
    const char *keep;   /* the input's columns to copy to the tables, as "beta,p" or "all" */
    int explain_top;    /* explain this many of the strongest, in the subfolder "explained" */
    const char *motifs; /* a file of motifs, to name the one that each explained variant changes */
} clift_run_options;

/** clift_predict_job and the others are this function, with nothing overridden. */
CLIFT_API CLIFT_NODISCARD clift_status clift_run_job(const clift_job *job,
                                                     const clift_run_options *options,
                                                     clift_error *err);

#endif
