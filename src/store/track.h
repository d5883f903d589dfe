/* Browser tracks from rows that cover windows of a genome, as the BPNet tools make them.
 *
 * Windows are sorted by contig and start; ties keep row order. Where one overlaps the next, both
 * are cut midway between their centres (start + width div 2): nothing is averaged. */
#ifndef CLIFT_STORE_TRACK_H
#define CLIFT_STORE_TRACK_H

#include "clift/observer.h"
#include "store/bigwig_writer.h"

typedef struct {
    size_t contig; /* an index into the track's contigs */
    int64_t start; /* from 0; what overhangs either end of the contig is left out */
} clift_track_window;

/** Where one window gives way to the next if they overlap, and otherwise `apart`. The first two
 *  arguments are their starts. */
static inline int64_t clift_track_cut(int64_t before, int64_t after, int64_t width, int64_t apart)
{
    return after - before < width ? before + width / 2 + (after - before) / 2 : apart;
}

/** Writes the `width` values of a row. Any thread may ask for any row, and more than
 *  once. A failure ends the track with that status. */
typedef clift_status clift_track_values(void *context, size_t row, float *values, clift_error *err);

typedef struct {
    const clift_track_contig *contigs; /* all go into the bigWig's header */
    size_t contig_count;
    const clift_track_window *windows; /* one for each row, in row order */
    size_t window_count;
    size_t width;
    clift_track_values *values;
    void *context;
    int threads;                    /* 0 for every permitted core */
    const clift_observer *observer; /* may be null */
} clift_track;

/** Writes <stem>.bw in `folder`, and <stem>.stats.txt: nine lines with the least value, seven exact
 *  quantiles and the greatest. Memory grows only by the windows' sorted coordinates. */
CLIFT_NODISCARD clift_status clift_track_write(const clift_track *track, clift_folder *folder,
                                               const char *stem, clift_error *err);

#endif
