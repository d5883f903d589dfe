/* Studies: one job for each of many named models. Part of clift.h. */
#ifndef CLIFT_API_STUDY_H
#define CLIFT_API_STUDY_H

#include "run.h"

/** Several of one name are the folds of one model. */
typedef struct {
    const char *name, *path;
} clift_named_model;

typedef struct {
    size_t size; /* sizeof(clift_study_options) */
    const clift_named_model *models;
    size_t model_count;
    /** Null, or a table of further models. Its columns are name, model and, optionally, peaks,
     *  control and input_data, which replace the job's. Outside a variants job, a model's peaks are
     *  its regions, if the job names none. */
    const char *table;
    const clift_load_options *load; /* these two apply to every model, and may be null */
    const clift_model_roles *roles;
} clift_study_options;

/** Runs the job for each model, into the subfolder of its name. The job's own `model` is not used.
 *  Every model is loaded and checked first. If one fails after that, the others still run, and the
 *  call then fails. Finished results of the same job are kept, even with `overwrite`. */
CLIFT_API CLIFT_NODISCARD clift_status clift_run_study(const clift_job *job,
                                                       const clift_run_options *options,
                                                       const clift_study_options *study,
                                                       clift_error *err);

#endif
