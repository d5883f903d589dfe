/* Motif files: MEME, JASPAR, TF-MoDISco's results, or a table of names and IUPAC letters. */
#ifndef CLIFT_MOTIF_MOTIFS_H
#define CLIFT_MOTIF_MOTIFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "clift/observer.h"

enum {
    CLIFT_MOST_MOTIFS = 100000,
    CLIFT_LONGEST_MATRIX = 1000,      /* a table's letters may be longer */
    CLIFT_MOST_MOTIF_BASES = 1 << 22, /* in a whole file */
    CLIFT_LONGEST_MOTIF_NAME = 150,   /* in bytes; it must fit into file names */
};

typedef struct {
    char *name; /* valid UTF-8, and distinct within the set; otherwise it may hold anything */
    size_t length;
    float (*probabilities)[4]; /* of A, C, G and T, at each position */
    /** What to insert into a sequence: the likeliest base at each position, or the first of equals.
     *  It has an N only where a table has one. */
    char *letters;
    int sign; /* 1 or -1 for TF-MoDISco's positive and negative patterns, and otherwise 0 */
} clift_motif;

/** Starts as {0}. The motifs are in the file's order. */
typedef struct {
    clift_motif *motifs;
    size_t count;
    uint32_t checksum; /* of the names and probabilities, for a job's identity */
} clift_motif_set;

/** Reads at least one motif, and tells the format from the content. Errors name the file. This may
 *  enter HDF5, so call it from one thread at a time. Release the set even on failure.
 *  @param observer may be null. */
CLIFT_NODISCARD clift_status clift_motif_set_read(const char *path, const clift_observer *observer,
                                                  clift_motif_set *set, clift_error *err);
void clift_motif_set_release(clift_motif_set *set);

/** Finds a motif that a user names. A name such as "MA0139.1 CTCF" is also found by either of its
 *  words, unless that fits several motifs. */
CLIFT_NODISCARD clift_status clift_motif_set_find(const clift_motif_set *set, const char *name,
                                                  const clift_motif **motif, clift_error *err);

#endif
