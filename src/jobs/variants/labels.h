/* The columns that identify a sample. The tables are made from these and its effects alone.
 *
 * A sample's notes are a clift_effect for each fold, then two texts with their terminators: the
 * cells before its scores, and those after them, each of which starts with a tab. */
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

#endif
