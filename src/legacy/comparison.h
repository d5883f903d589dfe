/* A pass over the predict job's profiles and the observed ones, on every core, which also saves
 * them as float64. */
#ifndef CLIFT_LEGACY_COMPARISON_H
#define CLIFT_LEGACY_COMPARISON_H

#include "genome/bigwig_reader.h"
#include "legacy/legacy_run.h"
#include "store/h5_arrays.h"

enum { CLIFT_MOST_OBSERVED = 2 };

/** A bigWig for each of the model's tracks. Starts as {0}. */
typedef struct {
    clift_bigwig_reader *tracks[CLIFT_MOST_OBSERVED];
    const char *paths[CLIFT_MOST_OBSERVED];
    int count;
} clift_observed;

/** Opens one more, and warns if it lacks a contig that has peaks. `path` must outlive it. */
CLIFT_NODISCARD clift_status clift_observed_add(clift_observed *observed,
                                                const clift_legacy_run *run, const char *path,
                                                clift_error *err);
void clift_observed_release(clift_observed *observed);

/** One sample. The profiles are counts, (positions, tracks); a change to them is saved. */
typedef struct {
    size_t row;
    double *predicted, *observed;
    double *scratch; /* the worker's */
} clift_profile_pair;

typedef struct {
    const clift_observed *observed;
    /** Called on any thread. */
    void (*measure)(void *context, clift_profile_pair profiles);
    void *context;
    size_t scratch; /* doubles for each position */

    clift_h5_arrays *file;
    const char *predicted_array, *observed_array; /* the second may be null */
    int width;                                    /* that many central positions are saved */
    bool flat;                                    /* the arrays have no axis of tracks */
} clift_profile_pass;

CLIFT_NODISCARD clift_status clift_profile_pass_run(const clift_legacy_run *run,
                                                    const clift_profile_pass *pass,
                                                    clift_error *err);

typedef struct {
    const char *name; /* under coords/; null ends a list */
    int64_t offset;   /* from the centre */
} clift_coordinate;

/** Writes coords/coords_chrom, and the listed positions of each peak. */
CLIFT_NODISCARD clift_status clift_save_coordinates(const clift_legacy_run *run,
                                                    clift_h5_arrays *file,
                                                    const clift_coordinate *coordinates,
                                                    clift_error *err);

#endif
