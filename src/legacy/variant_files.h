/* Turning a variants job's results into the files of variant-scorer's other scripts. */
#ifndef CLIFT_LEGACY_VARIANT_FILES_H
#define CLIFT_LEGACY_VARIANT_FILES_H

#include "base/paths.h"
#include "clift/variants.h"
#include "store/folder.h"

#define CLIFT_SCORES_TABLE "variant_scores.tsv"
#define CLIFT_PREDICTIONS_FILE "variant_predictions.h5"

typedef struct {
    const clift_job *job; /* finished, in the legacy layout */
    const clift_variant_script_options *options;
    clift_folder *folder;
    const char *stem; /* begins each file's name */
} clift_variant_files;

/** Splits a prefix such as out/k562 into the folder out and the stem k562. */
CLIFT_NODISCARD clift_status clift_split_prefix(const char *prefix, clift_path *folder,
                                                const char **stem, clift_error *err);

/** Those of variant_scoring.per_chrom.py. */
CLIFT_NODISCARD clift_status clift_write_per_chromosome(const clift_variant_files *files,
                                                        clift_error *err);
/** Those of variant_shap.py. */
CLIFT_NODISCARD clift_status clift_write_variant_shap(const clift_variant_files *files,
                                                      clift_error *err);

#endif
