/* In-silico mutagenesis: the effect of every substitution. Part of clift.h. */
#ifndef CLIFT_API_ISM_H
#define CLIFT_API_ISM_H

#include "job.h"

typedef struct {
    const char *heads; /* as for DeepSHAP */
    int task;
    bool per_strand;
    int window;   /* how many central positions are mutated; 0 for 400, or all if there are fewer */
    bool full;    /* recompute the whole network for each substitution, as a check */
    bool float32; /* of a job's files; else float16 */
} clift_ism_options;

/** A model, compiled for mutagenesis on a device. One thread at a time. */
typedef struct clift_mutator clift_mutator;

/** As clift_engine_open. */
CLIFT_API CLIFT_NODISCARD clift_status clift_mutator_open(const clift_model *model,
                                                          clift_device *device,
                                                          const clift_ism_options *options,
                                                          size_t rows, clift_mutator **out,
                                                          clift_error *err);
CLIFT_API void clift_mutator_close(clift_mutator *mutator);

CLIFT_API int clift_mutator_window(const clift_mutator *mutator);
CLIFT_API int clift_mutator_head_count(const clift_mutator *mutator);
CLIFT_API const char *clift_mutator_head_name(const clift_mutator *mutator, int head);

/** Reads the bases and controls of `arrays`, and writes its `scores`, by head: (rows, window, 4),
 *  the target after each substitution minus before. Its other members are not used. */
CLIFT_API CLIFT_NODISCARD clift_status clift_mutator_run(clift_mutator *mutator,
                                                         const clift_arrays *arrays,
                                                         clift_error *err);

CLIFT_API CLIFT_NODISCARD clift_status clift_ism_job(const clift_job *job,
                                                     const clift_ism_options *options,
                                                     clift_error *err);

#endif
