/* Reads a file of results for browser tracks: windows of a genome, with values along each. */
#ifndef CLIFT_TOOLS_TRACKS_SOURCE_H
#define CLIFT_TOOLS_TRACKS_SOURCE_H

#include <jansson.h>

#include "base/allocations.h"
#include "base/safe_name.h"
#include "store/h5_shared_rows.h"

/** Starts as {0}. */
typedef struct {
    int tracks; /* 0 if the file holds nothing to show */
    size_t rows, width;
    char **contigs; /* by row */
    int64_t *starts;

    const struct clift_source_layout *layout;
    clift_h5_input *file;
    clift_name_buffer stem;
    size_t row_values;
    bool *is_reversed; /* by row; null unless the run was stranded */
    const json_t *opposite_tracks;
    clift_shared_rows values, other;
    clift_allocations memory;
} clift_track_source;

/** Detects from its datasets which tool wrote the file. Close the source even on failure.
 *  @param record the folder's run.json, which must outlive the source; null for another tool's. */
CLIFT_NODISCARD clift_status clift_track_source_open(clift_track_source *source, const char *folder,
                                                     const char *name, const json_t *record,
                                                     clift_error *err);
/** Frees `contigs` and `starts` early. */
void clift_track_source_drop_coordinates(clift_track_source *source);
void clift_track_source_close(clift_track_source *source);

/** The name that the file's own tool gives a track, without .bw. */
clift_name_buffer clift_track_source_stem(const clift_track_source *source, int track);

/** Writes `width` values, in the genome's direction. Any thread may call it. */
CLIFT_NODISCARD clift_status clift_track_source_read(const clift_track_source *source, size_t row,
                                                     int track, float *values, clift_error *err);

#endif
