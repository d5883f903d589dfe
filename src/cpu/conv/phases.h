/* A phase is every d-th row, where d is the dilation, as in a polyphase filter. Within one phase, a
 * dilated convolution is an ordinary one. */
#ifndef CLIFT_CPU_CONV_PHASES_H
#define CLIFT_CPU_CONV_PHASES_H

#include "cpu/lead.h"

/** Phases that start at adjacent rows. Their values are kept in order of rows. */
typedef struct {
    int first_row, count, length, dilation;
} clift_phases;

/** How many runs of adjacent rows they make. */
static inline int clift_phase_runs(clift_phases s)
{
    return s.count == s.dilation ? 1 : s.length;
}

static inline clift_span clift_phase_run(clift_phases s, int run)
{
    const int row = s.first_row + run * s.dilation;
    return (clift_span){row, row + s.count * (s.count == s.dilation ? s.length : 1)};
}

/** Emits those of their rows that are wanted. */
static inline void clift_emit_phases(const clift_lead_work *work, int sample, clift_phases s,
                                     int row_cells, const float *values)
{
    for (int run = 0; run < clift_phase_runs(s); run++) {
        const clift_span rows = clift_span_overlap(clift_phase_run(s, run), work->rows);
        if (!clift_span_empty(rows))
            work->emit(work->context, sample, rows, values + run * s.count * row_cells);
    }
}

#endif
