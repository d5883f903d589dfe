/* Where a motif goes in a sequence. */
#ifndef CLIFT_JOBS_FOOTPRINT_PLACEMENT_H
#define CLIFT_JOBS_FOOTPRINT_PLACEMENT_H

#include "genome/bases.h"
#include "graph/tensor.h"
#include "motif/motifs.h"

typedef struct {
    const clift_motif *motif;
    int start;
    bool flipped; /* its reverse complement is written */
} clift_placement;

/** As both chrombpnet and tangermeme centre `width` bases in a sequence of `length`. */
static inline int clift_centred_start(int width, int length)
{
    return length / 2 - width / 2;
}

static inline clift_placement clift_centre_motif(const clift_motif *motif, int length)
{
    return (clift_placement){motif, clift_centred_start((int)motif->length, length), false};
}

static inline clift_span clift_placed_span(clift_placement p)
{
    return (clift_span){p.start, p.start + (int)p.motif->length};
}

/** The same bases, as they lie in the sequence's reverse complement if `reverse`. */
static inline clift_placement clift_on_strand(clift_placement p, int length, bool reverse)
{
    return reverse ? (clift_placement){p.motif, length - clift_placed_span(p).end, !p.flipped} : p;
}

typedef enum { CLIFT_N_ERASES, CLIFT_N_KEEPS_BACKGROUND } clift_meaning_of_n;

static inline void clift_write_motif(clift_placement p, clift_meaning_of_n n, uint8_t *sequence)
{
    for (size_t i = 0; i < p.motif->length; i++) {
        uint8_t base, *place = sequence + p.start + (p.flipped ? p.motif->length - 1 - i : i);
        clift_encode_bases(p.motif->letters + i, 1, &base);
        if (base != CLIFT_BASE_UNKNOWN)
            *place = p.flipped ? CLIFT_BASE_UNKNOWN - 1 - base : base;
        else if (n == CLIFT_N_ERASES)
            *place = base;
    }
}

#endif
