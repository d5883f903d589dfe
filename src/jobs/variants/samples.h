/* The rows of a variants job: the variants, then the null's shuffles of them, then the peaks. */
#ifndef CLIFT_JOBS_VARIANTS_SAMPLES_H
#define CLIFT_JOBS_VARIANTS_SAMPLES_H

#include "engine/dna_inputs.h"
#include "genome/variant_peaks.h"

typedef enum {
    CLIFT_SITE_VARIANT,
    CLIFT_SITE_NULL,
    CLIFT_SITE_PEAK,
    CLIFT_SITE_KINDS
} clift_site_kind;

/** Starts as {0}. */
typedef struct {
    size_t counts[CLIFT_SITE_KINDS];
    clift_inputs variant_inputs, peak_inputs;
    clift_variant_set variants;
    clift_variant_peaks peaks;
    uint32_t *null_variants, *null_seeds;
} clift_sites;

/** One row, ready to be predicted. */
typedef struct {
    clift_site_kind kind;
    const clift_inputs *inputs; /* whose row `index` has the site's place and controls */
    size_t index;
    clift_variant variant;           /* unless it is a peak */
    uint32_t seed;                   /* of a null row's shuffle */
    uint8_t *windows[CLIFT_ALLELES]; /* a peak has only the first */

    kstring_t text;
    uint8_t *scratch;
} clift_site;

/** Reads and checks the inputs. Release the sites even on failure. */
CLIFT_NODISCARD clift_status clift_sites_open(const clift_job *job,
                                              const clift_variants_options *options,
                                              clift_sites *sites, clift_error *err);
void clift_sites_release(clift_sites *sites);

static inline size_t clift_sites_total(const clift_sites *sites)
{
    return sites->counts[CLIFT_SITE_VARIANT] + sites->counts[CLIFT_SITE_NULL] +
           sites->counts[CLIFT_SITE_PEAK];
}

/** Makes room in a zeroed site for windows of `length` bases. Release it even on failure. */
bool clift_site_allocate(clift_site *site, size_t length);
void clift_site_release(clift_site *site);

/** Any thread may call it. */
CLIFT_NODISCARD clift_status clift_site_load(const clift_sites *sites, size_t row, clift_site *site,
                                             clift_error *err);

/** Reports that the model's results for the site are not finite. @return CLIFT_EINVAL */
clift_status clift_site_overflows(const clift_site *site, clift_error *err);

#endif
