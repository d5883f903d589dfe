/* The contigs in a bigWig's header, and the place of each row among them. */
#ifndef CLIFT_TOOLS_TRACKS_CONTIGS_H
#define CLIFT_TOOLS_TRACKS_CONTIGS_H

#include <jansson.h>

#include "store/track.h"
#include "tools/tracks/source.h"

/** The list that clift's results keep, in the form of a chrom.sizes file. */
#define CLIFT_CONTIGS "contigs.tsv"

/** Starts as {0}, and is then open: it takes in any contig, as long as its windows need. */
typedef struct {
    clift_track_contig *contigs;
    size_t count;
    json_t *places;     /* by name */
    const char *origin; /* the file that lists them all, or null while the list is open */
} clift_contig_list;

/* These fill an empty list and close it. `path` must outlive the list. */

CLIFT_NODISCARD clift_status clift_contigs_from_genome(clift_contig_list *list, const char *path,
                                                       clift_error *err);
CLIFT_NODISCARD clift_status clift_contigs_from_sizes(clift_contig_list *list, const char *path,
                                                      clift_error *err);

/** Writes the window of each row. Fails if a closed list is of another genome. */
CLIFT_NODISCARD clift_status clift_contigs_place(clift_contig_list *list,
                                                 const clift_track_source *source,
                                                 clift_track_window *windows, clift_error *err);

void clift_contigs_release(clift_contig_list *list);

#endif
