/* The contigs in a bigWig's header, and the index of each row's contig. */
#ifndef CLIFT_TOOLS_TRACKS_CONTIGS_H
#define CLIFT_TOOLS_TRACKS_CONTIGS_H

#include <jansson.h>

#include "clift/observer.h"
#include "store/track.h"
#include "tools/tracks/source.h"

/** The list that clift's results keep, in the form of a chrom.sizes file. */
#define CLIFT_CONTIGS "contigs.tsv"

/** Starts as {0}, and then accepts any contig, whose length is the end of its last window. */
typedef struct {
    clift_track_contig *contigs;
    size_t count;
    json_t *places;     /* by name */
    const char *origin; /* the file that lists them all, or null if any is accepted */
} clift_contig_list;

/* These fill an empty list, which then accepts no others. `path` must outlive the list. */

CLIFT_NODISCARD clift_status clift_contigs_from_genome(clift_contig_list *list, const char *path,
                                                       const clift_observer *observer,
                                                       clift_error *err);
CLIFT_NODISCARD clift_status clift_contigs_from_sizes(clift_contig_list *list, const char *path,
                                                      clift_error *err);
/** `path` is a run's CLIFT_CONTIGS. */
CLIFT_NODISCARD clift_status clift_contigs_from_results(clift_contig_list *list, const char *path,
                                                        clift_error *err);

/** Writes the window of each row. Fails if a list from a file is of another genome. */
CLIFT_NODISCARD clift_status clift_contigs_place(clift_contig_list *list,
                                                 const clift_track_source *source,
                                                 clift_track_window *windows, clift_error *err);

void clift_contigs_release(clift_contig_list *list);

#endif
