/* Footprints: the means over a job's samples. */
#ifndef CLIFT_JOBS_FOOTPRINT_MEANS_H
#define CLIFT_JOBS_FOOTPRINT_MEANS_H

#include "jobs/footprint/motifs.h"
#include "run/job_type.h"

/** A footprint is a profile of (positions, tracks), and then a count for each task. A sample's
 * notes are its footprint for each motif, as floats. */
typedef struct {
    int positions, tracks, tasks;
} clift_footprint_shape;

static inline size_t clift_footprint_size(clift_footprint_shape shape)
{
    return (size_t)shape.positions * shape.tracks + shape.tasks;
}

/** Draws the centre of a motif's footprint over the control's, as one panel of a plot.
 *  @return false if memory runs out. */
bool clift_footprint_draw(FILE *file, size_t panel, clift_footprint_shape shape,
                          clift_footprint_motif motif, const double *footprint,
                          const double *control);

/** Averages the notes, and writes footprints.h5 and footprints.svg. */
CLIFT_NODISCARD clift_status clift_footprint_finish(const clift_finish *finish, clift_error *err);

#endif
