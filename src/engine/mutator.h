/* A mutator works on the trays of an engine that predicts: fill one, compute it, mutate it, and
 * read its deltas. */
#ifndef CLIFT_ENGINE_MUTATOR_H
#define CLIFT_ENGINE_MUTATOR_H

#include "base/team.h"
#include "engine/engine.h"

/** A worker's memory. Arrays by mutation are [mutation][row of the batch], and each row takes its
 *  substitutions in order of position and base. */
typedef struct {
    int rows, mutations; /* of the batch at hand; a row with fewer ends with some that do nothing */
    float *sites, *changes; /* by mutation, as the programs take them */
    float **effects;        /* each fold's: by mutation, then by head */
    float *fold_deltas;     /* one head of one row, from every fold */
    clift_team *team;       /* shares the mutations, each member on a queue of its own */
    struct clift_share_of_mutations *shares;
} clift_mutation_tray;

struct clift_mutator {
    clift_engine *engine;
    clift_fold *folds; /* without programs if `full` */
    int fold_count;
    bool full;
    clift_span window;
    int workers, batch_rows, team_size;
    clift_mutation_tray *trays; /* by worker */
};

/** The positions that are mutated. It fails for a model without DNA, or with too little. */
CLIFT_NODISCARD clift_status clift_choose_window(const clift_model *model,
                                                 const clift_ism_options *options,
                                                 clift_span *window, clift_error *err);

/** @param batch_rows as clift_work_begin gives it. */
CLIFT_NODISCARD clift_status clift_mutator_start(const clift_model *model, clift_device *device,
                                                 const clift_ism_options *options, size_t rows,
                                                 int batch_rows, clift_mutator **out,
                                                 clift_error *err);

/** Release a tray even if it could not be opened. */
CLIFT_NODISCARD clift_status clift_mutation_tray_open(const clift_mutator *mutator,
                                                      clift_mutation_tray *tray, clift_error *err);
void clift_mutation_tray_release(const clift_mutator *mutator, clift_mutation_tray *tray);

/** Finds the effects on the first `rows` rows of a computed tray, which it leaves as it was. */
CLIFT_NODISCARD clift_status clift_mutate(const clift_mutator *mutator, int worker, int rows,
                                          clift_error *err);

/** The part of clift_mutate for a `full` mutator, once the mutations are listed. */
CLIFT_NODISCARD clift_status clift_mutate_in_full(const clift_mutator *mutator, int worker,
                                                  clift_error *err);

/** Writes one head's deltas for a row, each (window, 4): their mean over the folds and, unless
 *  null, their deviation. @return whether they are finite. */
bool clift_mutator_deltas(const clift_mutator *mutator, int worker, int row, int head, float *mean,
                          float *deviation);

/** The window's bases in a row of a worker's tray. */
uint8_t *clift_mutator_bases(const clift_mutator *mutator, int worker, int row);

#endif
