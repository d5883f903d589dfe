/* Limited-memory BFGS, for smooth convex functions. */
#ifndef CLIFT_JOBS_EVAL_LBFGS_H
#define CLIFT_JOBS_EVAL_LBFGS_H

#include "base/error.h"

typedef struct {
    int size; /* the number of variables */
    clift_status (*evaluate)(void *context, const double *x, double *value, double *gradient,
                             clift_error *err);
    void *context;
    double tolerance; /* it has converged when the gradient's norm is at most this */
    int most_iterations;
} clift_objective;

typedef struct {
    int iterations;
    bool converged;
} clift_fit;

/** Moves `x` towards the minimum. Failing to converge is not an error; see `fit`. */
CLIFT_NODISCARD clift_status clift_lbfgs(const clift_objective *objective, double *x,
                                         clift_fit *fit, clift_error *err);

#endif
