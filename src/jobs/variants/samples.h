/* The samples of a variants job: the variants, then the null's shuffles of them, then the peaks. */
#ifndef CLIFT_JOBS_VARIANTS_SAMPLES_H
#define CLIFT_JOBS_VARIANTS_SAMPLES_H

#include "engine/dna_inputs.h"
#include "motif/naming.h"
#include "run/job_type.h"

typedef enum {
    CLIFT_SAMPLE_VARIANT,
    CLIFT_SAMPLE_NULL,
    CLIFT_SAMPLE_PEAK,
    CLIFT_SAMPLE_KINDS
} clift_variant_sample_kind;

/** Starts as {0}. */
typedef struct {
    size_t counts[CLIFT_SAMPLE_KINDS];
    clift_dna_inputs variant_inputs, peak_inputs;
    const clift_variant_set *variants; /* these two belong to the cache of inputs */
    const clift_variant_peaks *peaks;  /* null without peaks */
    size_t *chosen; /* the index in the set of each variant that is scored; null if all are */
    uint32_t *null_variants, *null_seeds;
    clift_allocations memory;
} clift_variant_samples;

/** One sample, ready to be predicted. */
typedef struct {
    clift_variant_sample_kind kind;
    const clift_dna_inputs *inputs; /* its position and controls are at `index` in these */
    size_t index;
    clift_variant variant;           /* unless it is a peak */
    uint32_t seed;                   /* of a null sample's shuffle */
    uint8_t *windows[CLIFT_ALLELES]; /* a peak has only the first */
    clift_motif_change motif;        /* set by explaining it */

    kstring_t text;
    uint8_t *scratch;
} clift_variant_sample;

/** Reads and checks the inputs. Release the samples even on failure. */
CLIFT_NODISCARD clift_status clift_variant_samples_open(const clift_work *work,
                                                        clift_variant_samples *samples,
                                                        clift_error *err);
void clift_variant_samples_release(clift_variant_samples *samples);

/** The place of the job's variant `number` in the set, and in `variant_inputs`. */
static inline size_t clift_variant_index(const clift_variant_samples *samples, size_t number)
{
    return samples->chosen ? samples->chosen[number] : number;
}

/** Allocates windows of `length` bases. */
void clift_variant_sample_allocate(clift_variant_sample *sample, size_t length,
                                   clift_allocations *memory);

/** Any thread may call it. The caller frees the sample's `text`. */
CLIFT_NODISCARD clift_status clift_variant_sample_load(const clift_variant_samples *samples,
                                                       size_t number, clift_variant_sample *sample,
                                                       clift_error *err);

/** Reports the reason with the sample's line. @return CLIFT_EINVAL */
clift_status clift_refuse_variant_sample(const clift_variant_sample *sample, const char *reason,
                                         clift_error *err);

#endif
