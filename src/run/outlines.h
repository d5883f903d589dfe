/* Where the entries lie in the journals of all a job's parts. */
#ifndef CLIFT_RUN_OUTLINES_H
#define CLIFT_RUN_OUTLINES_H

#include "run/journal.h"
#include "run/workspace.h"

/** Starts as {0}. */
typedef struct {
    clift_journal_outline *parts;
    size_t count;
} clift_outlines;

/** Takes the next part's outline, and leaves {0} in its place. */
CLIFT_NODISCARD clift_status clift_outlines_take(clift_outlines *outlines,
                                                 clift_journal_outline *next, clift_error *err);
void clift_outlines_release(clift_outlines *outlines);

/** Outlines the journals, and fails unless every one reaches its last sample. */
CLIFT_NODISCARD clift_status clift_survey_parts(const clift_workspace *space,
                                                const clift_observer *observer,
                                                clift_outlines *outlines, clift_error *err);

#endif
