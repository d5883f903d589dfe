/* The legacy tools' bigWigs, whose header comes from the user's file of sizes. */
#ifndef CLIFT_LEGACY_BIGWIGS_H
#define CLIFT_LEGACY_BIGWIGS_H

#include "legacy/legacy_run.h"

/** Fails if the sizes give a peak's contig another length than the genome does.
 *  @param complete also if they lack one. */
CLIFT_NODISCARD clift_status clift_legacy_check_sizes(clift_legacy_run *run, bool complete,
                                                      clift_error *err);

/** Leaves in the sizes only the chosen chromosomes, or else those with peaks, sorted as text. */
CLIFT_NODISCARD clift_status clift_legacy_narrow_sizes(clift_legacy_run *run, clift_error *err);

typedef struct {
    const char *source; /* the job's HDF5 file */
    int track;
    int width; /* that many central positions are kept; 0 for all */
    /* The tool's names for the two files. Without the second, the statistics go where the options
     * say, if anywhere. */
    const char *bigwig, *statistics;
} clift_legacy_track;

CLIFT_NODISCARD clift_status clift_legacy_write_track(clift_legacy_run *run,
                                                      clift_legacy_track track, clift_error *err);

#endif
