/* Scoring variants. Part of clift.h. */
#ifndef CLIFT_API_VARIANTS_H
#define CLIFT_API_VARIANTS_H

#include "job.h"

/** The layouts of variant-scorer's tables. */
typedef enum {
    CLIFT_SCHEMA_AUTO,       /* told from the content; VCF and BCF too */
    CLIFT_SCHEMA_CHROMBPNET, /* chr, pos, allele1, allele2, variant_id */
    CLIFT_SCHEMA_ORIGINAL,   /* chr, pos, variant_id, allele1, allele2 */
    CLIFT_SCHEMA_PLINK,      /* chr, variant_id, distance, pos, allele1, allele2 */
    CLIFT_SCHEMA_PLINK2,     /* chr, variant_id, pos, allele1, allele2 */
    CLIFT_SCHEMA_BED         /* chr, pos from 0, end, allele1, allele2, variant_id */
} clift_schema;

/** In that order. */
#define CLIFT_SCHEMA_NAMES "auto|chrombpnet|original|plink|plink2|bed"

typedef struct {
    const char *variants;
    clift_schema schema;
    bool allow_mismatch;     /* go on although the alleles suggest another assembly */
    const char *chromosome;  /* take only the variants on this one; null for all */
    const char *chrom_sizes; /* skip variants on contigs that this file lacks; may be null */
    bool forward_only;

    /* P-values need a null of shuffled sequences. A total wins over a number for each variant. */
    size_t null_each, null_total;
    uint32_t seed; /* of the null, and of the sample of peaks */

    /* Quantiles need peaks. */
    const char *peaks;
    size_t max_peaks;                           /* 0 for all */
    const char *peak_genome, *peak_chrom_sizes; /* null for those of the variants */

    bool profiles;           /* store those of both alleles */
    bool explain;            /* both alleles, by DeepSHAP; implies `profiles` */
    clift_shap_options shap; /* its task is also the one that is scored */
    bool float32;            /* else profiles and explanations are stored as float16 */

    /** Write exactly variant-scorer's layouts: the schema's own columns, no allele_check, and its
     *  HDF5 file of counts and logits as the `profiles`. */
    bool legacy_layout;
} clift_variants_options;

/** The settings of variant-scorer, but without a null. */
#define CLIFT_VARIANTS_DEFAULTS \
    ((clift_variants_options){.seed = 1234, .shap = CLIFT_SHAP_DEFAULTS})

/** The job names a genome, and neither regions nor sequences. */
CLIFT_API CLIFT_NODISCARD clift_status clift_variants_job(const clift_job *job,
                                                          const clift_variants_options *options,
                                                          clift_error *err);

/** The same job with variant-scorer's layouts and file names. The job's output is their prefix. */
CLIFT_API CLIFT_NODISCARD clift_status clift_variant_scorer(const clift_job *job,
                                                            const clift_variants_options *options,
                                                            clift_error *err);

typedef struct {
    size_t size; /* sizeof(clift_variant_script_options) */
    /** With `explain`, the files are those of variant_shap.py. */
    const clift_variants_options *variants;
    const char *columns; /* as in clift_run_options */
    bool per_chromosome; /* the files of variant_scoring.per_chrom.py */
    bool merge;          /* its chromosomes' scores go into one table */
} clift_variant_script_options;

/** As clift_variant_scorer, for any of variant-scorer's scripts that run a model. */
CLIFT_API CLIFT_NODISCARD clift_status clift_variant_script(
    const clift_job *job, const clift_variant_script_options *options, clift_error *err);

typedef struct {
    size_t size;               /* sizeof(clift_variant_summary_options) */
    const char *folder;        /* of the tables; null for the current one */
    const char *const *tables; /* each fold's scores of the same variants */
    size_t table_count;
    clift_schema schema; /* whose columns identify a variant */
    const char *prefix;
    clift_observer observer;
} clift_variant_summary_options;

/** Writes PREFIX.mean.variant_scores.tsv, as variant_summary_across_folds.py does. */
CLIFT_API CLIFT_NODISCARD clift_status
clift_variant_summary(const clift_variant_summary_options *options, clift_error *err);

#endif
