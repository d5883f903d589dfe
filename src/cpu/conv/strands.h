/* A strand is rows that lie a dilation apart. Along it, a dilated convolution is an ordinary one.
 */
#ifndef CLIFT_CPU_CONV_STRANDS_H
#define CLIFT_CPU_CONV_STRANDS_H

#include "cpu/lead.h"

/** Strands that start at adjacent rows. Their values are kept in order of rows. */
typedef struct {
    int first_row, count, length, dilation;
} clift_strands;

/** How many runs of adjacent rows they make. */
static inline int clift_strand_runs(clift_strands s)
{
    return s.count == s.dilation ? 1 : s.length;
}

static inline clift_span clift_strand_run(clift_strands s, int run)
{
    const int row = s.first_row + run * s.dilation;
    return (clift_span){row, row + s.count * (s.count == s.dilation ? s.length : 1)};
}

/** Emits those of their rows that are wanted. */
static inline void clift_emit_strands(const clift_lead_work *work, int sample, clift_strands s,
                                      int row_cells, const float *values)
{
    for (int run = 0; run < clift_strand_runs(s); run++) {
        const clift_span rows = clift_span_overlap(clift_strand_run(s, run), work->rows);
        if (!clift_span_empty(rows))
            work->emit(work->context, sample, rows, values + run * s.count * row_cells);
    }
}

#endif
