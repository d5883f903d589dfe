/* Heads, as users name them, to the targets that are explained. */
#ifndef CLIFT_MODEL_HEADS_H
#define CLIFT_MODEL_HEADS_H

#include "graph/method.h"
#include "model/model.h"

/** Each head has a file, and its multipliers take memory. */
enum { CLIFT_MAX_HEADS = 64 };

/** Starts as {0}. */
typedef struct {
    clift_target targets[CLIFT_MAX_HEADS];
    char *names[CLIFT_MAX_HEADS];
    int count;
} clift_heads;

/** Release `heads` even on failure. */
CLIFT_NODISCARD clift_status clift_heads_choose(const clift_model *model,
                                                const clift_shap_options *options,
                                                clift_heads *heads, clift_error *err);
void clift_heads_release(clift_heads *heads);

#endif
