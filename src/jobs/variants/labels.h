/* The columns that identify a sample. The tables are made from these and its effects alone.
 *
 * A sample's notes are a clift_effect for each fold, then two texts with their terminators: the
 * cells before its scores, and those after them, each of which starts with a tab. Where the effect
 * allele varies by row, the second text ends with a newline and its clift_which_allele. */
#ifndef CLIFT_JOBS_VARIANTS_LABELS_H
#define CLIFT_JOBS_VARIANTS_LABELS_H

#include <jansson.h>

#include "jobs/variants/samples.h"

/** The headings of a variant's two texts, as an array. Null if memory runs out. */
json_t *clift_label_headings(const clift_variants_options *options);

/** Writes the sample's two texts. */
CLIFT_NODISCARD clift_status clift_write_labels(const clift_variants_options *options,
                                                const clift_variant_samples *samples,
                                                const clift_variant_sample *sample, FILE *notes,
                                                clift_error *err);

/** Cuts the effect allele off a variant's second text. It is unknown if it is not there. */
clift_which_allele clift_take_effect_allele(char *after);

/** Finds an allele in a variant's first text, which is not in the legacy layout. */
const char *clift_label_allele(const char *before, int allele, int *length);

#endif
