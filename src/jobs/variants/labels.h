/* The columns that identify a sample. The tables are made from these and its effects alone.
 *
 * A sample's notes are a clift_effect for each fold, then two texts with their terminators: the
 * cells before its scores, and those after them, each of which starts with a tab. Where the effect
 * allele varies by row, the second text ends with a newline and its clift_which_allele. With the
 * settings "keep" and "motifs", a text of such cells follows for each. */
#ifndef CLIFT_JOBS_VARIANTS_LABELS_H
#define CLIFT_JOBS_VARIANTS_LABELS_H

#include <jansson.h>

#include "jobs/variants/reading.h"
#include "jobs/variants/samples.h"
#include "run/notes.h"

/** The headings of a variant's two texts, as an array. Null if memory runs out. */
json_t *clift_label_headings(const clift_variants_options *options);

/** Writes the sample's texts. */
CLIFT_NODISCARD clift_status clift_write_labels(const clift_run_options *run,
                                                const clift_variant_samples *samples,
                                                const clift_variant_sample *sample, FILE *notes,
                                                clift_error *err);

#define CLIFT_MOTIF_HEADINGS "\tmotif\tmotif_change"

/** Which labels a job's samples have, as its record says. */
typedef struct {
    const char *before, *after; /* their headings */
    const json_t *kept;         /* likewise; null if there are none */
    bool has_motifs;
    clift_effects_of effects_of;
} clift_label_format;

CLIFT_NODISCARD clift_status clift_label_format_of(const json_t *record, clift_label_format *format,
                                                   clift_error *err);

/** A sample's texts, read back. Those that the job lacks are empty. */
typedef struct {
    const char *before, *after, *kept, *motif;
    clift_which_allele effect_allele;
    bool lacks_effect_allele; /* release 0.1.0 saved none */
} clift_labels;

/** @return false if the notes end first. */
bool clift_take_labels(const clift_label_format *format, clift_noted_sample *sample,
                       clift_labels *labels);

/** Writes the cell of the effect allele, after a tab. If that allele is unknown, it writes NA for
 * it and for the effect.
 *  @return 1 if it is allele 2, -1 if allele 1, and else 0. */
int clift_write_effect_allele(const clift_labels *labels, FILE *row);

#endif
