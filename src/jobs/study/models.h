/* The models of a study, from the caller's list and table. */
#ifndef CLIFT_JOBS_STUDY_MODELS_H
#define CLIFT_JOBS_STUDY_MODELS_H

#include "base/allocations.h"
#include "clift/study.h"

typedef struct {
    const char *name;
    int64_t line; /* its first in the table; 0 if it is not from there */
    const char **paths;
    size_t path_count;

    /* These are null unless it has its own. */
    const char *peaks, *input_data;
    clift_control *controls;
    size_t control_count;

    bool has_failed;
} clift_study_model;

/** Starts as {0}. The models keep the order in which they were first named. */
typedef struct {
    clift_study_model *items;
    size_t count;
    clift_allocations memory;
} clift_study_models;

/** Checks the names, and that the table's files exist. Release `models` even on failure. */
CLIFT_NODISCARD clift_status clift_study_models_read(const clift_study_options *study,
                                                     const clift_observer *observer,
                                                     clift_study_models *models, clift_error *err);
void clift_study_models_release(clift_study_models *models);

/** Fails unless `name` can name a model's folder and its column. */
CLIFT_NODISCARD clift_status clift_check_model_name(const char *name, clift_error *err);

#endif
