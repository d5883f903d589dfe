/* A pass over the predict job's profiles and the observed ones, on every core, which also saves
 * them as float64. */
#ifndef CLIFT_LEGACY_COMPARISON_H
#define CLIFT_LEGACY_COMPARISON_H

#include "legacy/legacy_run.h"
#include "store/h5_arrays.h"

/** Opens the run's next observed bigWig, and warns if it lacks a contig that has peaks. `path` must
 * outlive the run. */
CLIFT_NODISCARD clift_status clift_observed_add(clift_legacy_run *run, const char *path,
                                                clift_error *err);

/** Whether that bigWig has the peak's contig. If not, it reads as zeros, which are no observation.
 */
bool clift_is_observed(const clift_legacy_run *run, size_t row, size_t track);

/** One sample. The profiles are counts, (positions, tracks); a change to them is saved. */
typedef struct {
    size_t row;
    double *predicted, *observed;
    double *scratch; /* the worker's */
} clift_profile_pair;

typedef struct {
    const char *name; /* under coords/; null ends a list */
    int64_t offset;   /* from the centre */
} clift_coordinate;

typedef struct {
    /** Called on any thread. */
    void (*measure)(void *context, clift_profile_pair profiles);
    void *context;
    size_t scratch; /* doubles for each position */

    clift_h5_arrays *file;
    const char *file_name;
    const clift_coordinate *coordinates; /* saved for each peak, with coords/coords_chrom */
    const char *predicted_array, *observed_array; /* the second may be null */
    int width;                                    /* that many central positions are saved */
    bool flat;                                    /* the arrays have no axis of tracks */
} clift_profile_pass;

/** Creates the file, and leaves it open for more. Close it even on failure. */
CLIFT_NODISCARD clift_status clift_profile_pass_run(clift_legacy_run *run,
                                                    const clift_profile_pass *pass,
                                                    clift_error *err);

#endif
