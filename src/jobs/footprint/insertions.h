/* What marginalize writes into each background sequence. */
#ifndef CLIFT_JOBS_FOOTPRINT_INSERTIONS_H
#define CLIFT_JOBS_FOOTPRINT_INSERTIONS_H

#include "base/allocations.h"
#include "clift/footprint.h"
#include "jobs/footprint/placement.h"

/** A pair's orientations are FF, FR, RF and RR: each motif is forward or reverse-complemented. */
enum { CLIFT_PAIR = 2, CLIFT_ORIENTATIONS = 4 };

/** One motif, or a pair. */
typedef struct {
    clift_placement parts[CLIFT_PAIR]; /* for one motif, the second has none */
    int alone[CLIFT_PAIR];             /* a pair's: the insertion of each part without the other */
} clift_insertion;

/** First each motif at the centre, then the pairs by orientation and gap, and then their parts. */
typedef struct {
    clift_insertion *items;
    int count, motifs, pairs;
    clift_span positions; /* that they cover, on the strands that are predicted */
} clift_insertions;

/** With `pair`, the motifs are only those two. */
CLIFT_NODISCARD clift_status clift_list_insertions(const clift_motif_set *set,
                                                   const clift_marginalize_options *options,
                                                   int length, clift_allocations *memory,
                                                   clift_insertions *list, clift_error *err);

#endif
