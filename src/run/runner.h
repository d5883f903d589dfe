/* How every job on rows is run, so that all of them resume, shard and merge alike.
 *
 * A job describes its work. Blocks of rows are computed side by side, and saved in a journal. When
 * all rows are there, in this process or in a later `clift merge`, the results are assembled from
 * the journals alone; see finish.h. */
#ifndef CLIFT_RUN_RUNNER_H
#define CLIFT_RUN_RUNNER_H

#include <jansson.h>

#include "store/table.h"

/** An HDF5 file of results. */
typedef struct {
    const char *name;
    size_t rows; /* it covers that many of the job's rows, from the first */
    const clift_dataset *datasets;
    int dataset_count;
    /* If not 0, the file also gets coords_chrom, coords_start and coords_end, for this many bases
     * around each centre in the list CLIFT_CENTRES. */
    int width;
} clift_file_layout;

/** Rows that are computed together. Where a block begins and ends must not change any result. */
typedef struct {
    size_t first;
    int count, worker;
    /** For whatever else the job's finisher needs of these rows, as text or bytes. */
    FILE *notes;
    struct clift_slot *slot;
} clift_block;

/** Compresses the block's rows for one file. `values` go by dataset. Call it once for each file,
 *  in any order; rows beyond the file's are ignored. */
CLIFT_NODISCARD clift_status clift_block_store(clift_block block, int file,
                                               const void *const *values, clift_error *err);

/** Lists are files that are known before any work, such as skipped.tsv. They are published with the
 *  results, unless the name begins with a dot, and they tell this job's rows from another's. */
typedef struct clift_lists clift_lists;

/** A line for each row: a name, a tab, and the position of its centre. */
#define CLIFT_CENTRES ".centres"

/** The stream is closed for the caller, and its writes need no checks. */
CLIFT_NODISCARD clift_status clift_lists_add(clift_lists *lists, const char *name, FILE **out,
                                             clift_error *err);

typedef struct {
    const char *command;  /* it chooses the finisher */
    const char *activity; /* for progress, such as "scoring" */
    const char *amount;   /* for the first lines, such as "8 regions x 20 shuffles" */
    size_t rows, skipped;
    int workers, batch_rows;
    int finish_threads; /* as clift_finish.threads */

    /** Every option that a result depends on, beyond the models and the precision. It is taken
     *  over, and null stands for having run out of memory. */
    json_t *settings;
    /** Of the input that the lists do not show, such as the rows' bases. */
    uint32_t input_crc;
    /** Input files that are not members of the clift_job. Ends with null, and may be null. */
    const char *const *other_inputs;

    const clift_file_layout *files;
    int file_count;

    clift_status (*write_lists)(void *context, clift_lists *lists, clift_error *err);
    /** Called once, after the first lines, for notes and warnings. May be null. */
    void (*advise)(void *context);
    clift_status (*compute)(void *context, clift_block block, clift_error *err);
    void *context;
} clift_work;

/** Checks that the job has a model, a device and a folder. Call it first.
 *  @param batch_rows the size that unfinished work in the folder was begun with, or 0. */
CLIFT_NODISCARD clift_status clift_work_begin(const clift_job *job, int *batch_rows,
                                              clift_error *err);

/** Does what is left of the job's shard, or of all its rows and then publishes the results. */
CLIFT_NODISCARD clift_status clift_work_run(const clift_job *job, const clift_work *work,
                                            clift_error *err);

#endif
