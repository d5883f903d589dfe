/* What the runner needs to know of a kind of job, so that all of them resume, shard and merge
 * alike.
 *
 * A job opens its inputs and describes its work. Blocks of samples are computed in parallel, and
 * saved in a journal. When all are there, in this process or in a later `clift merge`, the results
 * are assembled from the journals alone. */
#ifndef CLIFT_RUN_JOB_TYPE_H
#define CLIFT_RUN_JOB_TYPE_H

#include <jansson.h>

#include "base/allocations.h"
#include "base/crc32c.h"
#include "clift/run.h"
#include "run/journal.h"
#include "run/lists.h"
#include "store/table.h"

/** An HDF5 file of results. Neighbouring files that point at the same datasets share a worker's
 * buffers. */
typedef struct {
    const char *name;
    const clift_dataset *datasets;
    int dataset_count;
    /** If not 0, the file also gets coords_chrom, coords_start and coords_end, for this many bases
     *  around each centre in the list CLIFT_CENTRES. */
    int width;
    size_t samples; /* it covers that many of the job's, from the first; 0 for all */
    /** If there are any, the file also gets the dataset class_names. */
    const char *const *class_names;
    int class_count;
} clift_file_layout;

/** A line for each sample: a name, a tab, and the position of its centre. That of a sample on the
 *  minus strand ends with CLIFT_REVERSED. */
#define CLIFT_CENTRES ".centres"
#define CLIFT_REVERSED "\t-"

/** A job's place among the others of its command, as in a study. */
typedef struct {
    struct clift_input_cache *inputs;
    /** Only check the inputs and, for a part, that its folder holds no other job. */
    bool only_checks;
    /** The job is one part of a larger run. Its own finished results are kept even with
     * `overwrite`, so that the larger run resumes. */
    bool is_part;
    const json_t *chosen_variants; /* see jobs/variants/strongest.h; null for all */
} clift_job_context;

/** A job's description of its work. The runner sets the first five members, and frees all. */
typedef struct {
    const clift_job *job;
    const clift_run_options *overrides;
    const void *options; /* the job's own, among those */
    clift_job_context context;
    /** That of the folder's unfinished work, or 0. A GPU needs the same size to give identical
     * results. The job sets the size that it uses. */
    int batch_size;
    int workers;
    bool is_checked;    /* `open` has stopped early, as `only_checks` asks */
    int finish_threads; /* for all that follows the blocks; 0 for every permitted core */

    size_t samples, skipped;
    char amount[256]; /* for the first lines, such as "8 regions x 20 shuffles" */
    /** Every option that a result depends on, beyond the models and the precision. Null means that
     * memory ran out. */
    json_t *settings;
    json_t *more_settings; /* see clift_work_add_setting */
    json_t *inputs_read;   /* see clift_work_record_reading */
    const char *shap_rule; /* for the record, even if it is no setting; null without DeepSHAP */
    /** Of the input that the lists do not show. What is slow to read for every sample, such as its
     *  window of the genome, is left as a gap, which the type's `checksum` fills. */
    clift_checksum checksum;
    clift_lists lists;

    clift_allocations memory; /* for anything of the job's; the runner checks it for failure */
    clift_file_layout *files;
    int file_count;
    const char **inputs; /* paths */
    int input_count;
} clift_work;

/** The name is copied, but the datasets must last. @return the file's number. */
int clift_work_add_file(clift_work *work, clift_file_layout file);

/** Adds an input that the clift_job does not name, so that no result replaces it. May be null. */
void clift_work_add_input(clift_work *work, const char *path);

/** Adds to the `settings`, before or after the job sets them. Takes `value`. Leave a setting out
 *  while it has its default, so that work saved by an earlier clift resumes. */
void clift_work_add_setting(clift_work *work, const char *key, json_t *value);

/** Records in run.json's "inputs" how an input was read, such as "centre": "summit". Takes `value`.
 *  Work that an earlier clift saved without this key is still the same job. */
void clift_work_record_reading(clift_work *work, const char *key, json_t *value);

/** Samples that are computed together. Where a block begins and ends must not change any result. */
typedef struct {
    size_t first;
    int count, worker;
    void *scratch; /* what `make_scratch` gave for this worker */
    FILE *notes;   /* for whatever else the job's `finish` needs of these samples */
    struct clift_slot *slot;
} clift_block;

/** The worker's buffer for one sample of one dataset. The next sample's follows it. */
void *clift_block_values(clift_block block, int file, int dataset, int sample);

/** Compresses those buffers. Call it once for each file, in any order. */
CLIFT_NODISCARD clift_status clift_block_store(clift_block block, int file, clift_error *err);

/** The last step may run in `clift merge`, without the model, the device or any input file, so all
 *  that it needs must be in the settings, the lists or the notes. */
typedef struct {
    const clift_observer *observer;
    const json_t *settings;
    size_t samples;
    int threads;       /* that it may use */
    const char *lists; /* the folder that holds them */
    FILE *notes;       /* those of every block, in order; it can be rewound */
    size_t notes_size;
    const clift_journal_place *marks; /* in the notes, from their start to their end; see notes.h */
    clift_folder *folder;             /* for further files */
    json_t *record;                   /* run.json, for further members */
} clift_finish;

/** Reads the next `size` bytes of the notes. It is an error if they end first. */
CLIFT_NODISCARD clift_status clift_read_notes(const clift_finish *finish, void *data, size_t size,
                                              clift_error *err);
/** The same up to `delimiter`, which is dropped. `text` and `room` are as getdelim takes them. */
CLIFT_NODISCARD clift_status clift_read_notes_text(const clift_finish *finish, char delimiter,
                                                   char **text, size_t *room, clift_error *err);

/** @return CLIFT_EFORMAT */
clift_status clift_notes_end_early(const clift_finish *finish, clift_error *err);

struct clift_report;
struct clift_workspace;

/** Any of its functions but `open` and `compute` may be null. */
typedef struct {
    const char *name;     /* the command, as run.json has it */
    const char *activity; /* for progress, such as "scoring" */
    /** An extended glob for the files that it writes. Only `overwrite` replaces such a file. */
    const char *results;

    size_t state_size; /* `state` is this many bytes, zeroed at first */
    clift_status (*open)(void *state, clift_work *work, clift_error *err);
    void (*close)(void *state); /* called even if `open` failed */
    /** Logs notes and warnings, after the run's first lines. */
    void (*advise)(const void *state);
    /** Called for each worker. The runner frees `memory`, and checks it for failure. */
    void *(*make_scratch)(const void *state, clift_allocations *memory);
    clift_status (*compute)(void *state, clift_block block, clift_error *err);

    /** XORs into `crc_share` the samples' share of `whole`. Any thread may call it. */
    clift_status (*checksum)(const void *state, clift_checksum whole, clift_part samples,
                             uint32_t *crc_share, clift_error *err);

    clift_status (*finish)(const clift_finish *finish, clift_error *err);
    /** Writes the finished results' bigWigs, unless they are there. */
    clift_status (*add_tracks)(const struct clift_workspace *space, const clift_observer *observer,
                               int threads, clift_error *err);
    /** Adds the finished run's own content to its report. */
    clift_status (*report)(const struct clift_report *report, clift_error *err);
} clift_job_type;

/** A job, from its `open` to its `close`. */
typedef struct {
    const clift_job_type *type;
    void *state;
    clift_work work;
    json_t *record;
    /** Whether to read every window on opening, so that no lock is held meanwhile. */
    bool checks_all;
    bool meets_first_release; /* the folder holds work or results of 0.1.0 that may be the job's */
    uint32_t whole_crc;       /* then the checksum of all the input but the lists */
} clift_open_job;

/** Every type, then null. The layers below the jobs are handed this, and know no job themselves. */
typedef const clift_job_type *const *clift_job_types;

/** The type of the job that a record describes. `folder` is for the message. */
CLIFT_NODISCARD clift_status clift_find_job_type(clift_job_types types, const json_t *record,
                                                 const char *folder, const clift_job_type **out,
                                                 clift_error *err);

#endif
