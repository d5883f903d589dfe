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

/** Lists unfinished shards as sbatch --array takes them, such as 0,3-5. Starts as {shards}. */
typedef struct {
    int shards, count;
    int run; /* how many of the last are missing, and not listed yet */
    clift_error list;
} clift_missing_shards;

/** Call it for every shard, in order. */
void clift_note_shard(clift_missing_shards *missing, int shard, bool is_finished);
/** Fails if any is missing. */
CLIFT_NODISCARD clift_status clift_refuse_missing_shards(const clift_missing_shards *missing,
                                                         const char *folder, clift_error *err);

#endif
