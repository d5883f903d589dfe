/* A model on a device. Each worker fills its own tray with a batch of rows, runs it, and reads
 * the results from it. */
#ifndef CLIFT_ENGINE_ENGINE_H
#define CLIFT_ENGINE_ENGINE_H

#include "graph/executor.h"
#include "model/heads.h"

/** Host memory for one batch. */
typedef struct {
    void **inputs;   /* by the program's ports; controls start as zeros */
    float ***folds;  /* each fold's results, by the program's outputs; the model's come first */
    float **outputs; /* the first fold's */
    uint8_t *bases;  /* the sequence port's input */
    float *sites, *changes; /* only with sites: each row's mutation, as the program takes it */
    /* Only when explaining. */
    uint8_t *references; /* [reference][row of the batch][position] */
    uint8_t *shuffle_scratch;
    float *row_scratch; /* for one result of one row, from every fold */
} clift_tray;

/** What runs one fold. */
typedef struct {
    clift_heads heads; /* none when predicting */
    clift_graph program;
    clift_executor *executor;
} clift_fold;

struct clift_engine {
    const clift_model *model;
    clift_fold *folds;
    int fold_count;
    const clift_heads *heads; /* the first fold's; all have the same names */
    int references;
    clift_span sites;
    uint32_t seed;
    int workers, batch_rows;
    clift_tray *trays; /* by worker */
};

typedef struct {
    const clift_shap_options *shap; /* null to predict only */
    bool each_reference;            /* keep each one's scores, for clift_engine_standard_errors */
    clift_span sites; /* when predicting: where each row may have a mutation, or none */
    size_t rows;      /* in the whole job */
    int batch_rows;   /* as clift_work_begin gives it */
} clift_engine_options;

CLIFT_NODISCARD clift_status clift_engine_start(const clift_model *model, clift_device *device,
                                                clift_engine_options options, clift_engine **out,
                                                clift_error *err);

/** Release a tray even if it could not be allocated. */
bool clift_tray_allocate(const clift_engine *engine, clift_tray *tray);
void clift_tray_release(const clift_engine *engine, clift_tray *tray);

/** Whether the arrays hold inputs that the model takes. */
CLIFT_NODISCARD clift_status clift_engine_check_arrays(const clift_engine *engine,
                                                       const clift_arrays *arrays,
                                                       clift_error *err);

/** Puts `rows` of checked arrays, from `first`, on a worker's tray. */
void clift_engine_load_arrays(const clift_engine *engine, const clift_arrays *arrays, int worker,
                              size_t first, int rows);

/** Draws the references of the tray's first `rows` rows. */
void clift_engine_shuffle(const clift_engine *engine, int worker, int rows);

/** Runs every fold on the tray. */
CLIFT_NODISCARD clift_status clift_engine_compute(const clift_engine *engine, int worker, int rows,
                                                  clift_error *err);

/** The same with the tray's mutations. Each output's change follows the model's outputs. */
CLIFT_NODISCARD clift_status clift_engine_compute_changes(const clift_engine *engine, int worker,
                                                          int rows, clift_error *err);

/** Writes the mean over the folds of one output for a row of the tray. */
void clift_engine_output(const clift_engine *engine, int worker, int row, int output, float *mean);

/** Whether every result for a row of the tray is a finite number. */
bool clift_engine_row_is_finite(const clift_engine *engine, int worker, int row);

typedef struct {
    double error;     /* between the sum of the contributions and the change that they explain */
    double magnitude; /* the sum of their absolute values */
} clift_sum_check;

/** Writes one head's hypothetical scores for a row of the tray, each (length, 4): their mean over
 * the folds, and their deviation. The second, or both, may be null.
 *  @return the check of the fold that adds up worst. */
clift_sum_check clift_engine_scores(const clift_engine *engine, int worker, int row, int head,
                                    float *mean, float *deviation);

/** Writes the standard error, over the references, of the folds' mean score of each base.
 *  @param rows how many were computed. */
void clift_engine_standard_errors(const clift_engine *engine, int worker, int rows, int row,
                                  int head, float *errors);

#endif
