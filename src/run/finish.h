/* The last step of a job. It may run in `clift merge`, without the model, the device or any input
 * file, so all that it needs must be in the settings, the lists or the notes. */
#ifndef CLIFT_RUN_FINISH_H
#define CLIFT_RUN_FINISH_H

#include "run/runner.h"

typedef struct {
    const clift_observer *observer;
    const json_t *settings;
    size_t rows;
    int threads;          /* that it may use; 0 for every permitted core */
    const char *lists;    /* the folder that holds them */
    FILE *notes;          /* those of every block, in row order; it can be rewound */
    clift_table **tables; /* the job's files, full but still open, so strings can be added */
    clift_folder *folder; /* for further files */
    json_t *record;       /* run.json, for further members */
} clift_finish;

typedef clift_status clift_finisher(const clift_finish *finish, clift_error *err);

clift_finisher clift_eval_finish, clift_shap_finish, clift_predict_finish, clift_variants_finish,
    clift_footprint_finish;

/** Calls the finisher that finish.c lists for a command. */
CLIFT_NODISCARD clift_status clift_run_finisher(const char *command, const clift_finish *finish,
                                                clift_error *err);

#endif
