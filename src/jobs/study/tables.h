/* The tables that join the variant scores of a study's models. */
#ifndef CLIFT_JOBS_STUDY_TABLES_H
#define CLIFT_JOBS_STUDY_TABLES_H

#include <jansson.h>

#include "clift/observer.h"
#include "store/folder.h"
#include "store/score_table.h"

#define CLIFT_STUDY_TABLES CLIFT_BY_MODEL "|" CLIFT_MATRIX

typedef struct {
    const char *folder;  /* the study's */
    const json_t *names; /* of its finished models */
    const clift_observer *observer;
    clift_folder *output;
} clift_join;

static inline const char *clift_joined_name(const clift_join *join, size_t model)
{
    return json_string_value(json_array_get(join->names, model));
}

/** Every model's rows, under the union of their columns. */
CLIFT_NODISCARD clift_status clift_write_by_model(const clift_join *join, clift_error *err);

/** A row for each variant, and a column for each model. */
CLIFT_NODISCARD clift_status clift_write_matrix(const clift_join *join, clift_error *err);

#endif
