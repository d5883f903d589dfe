#include "jobs/eval/lbfgs.h"

#include <cblas.h>
#include <stdlib.h>

#include "base/util.h"

enum { HISTORY = 20, MOST_HALVINGS = 50 };
static const double SUFFICIENT_DECREASE = 1e-4;

typedef struct {
    double *x, *gradient, value;
} point;

/* The latest steps, and the changes of gradient over them. Pair p lies at p % HISTORY. */
typedef struct {
    int size, pairs;
    double *steps, *changes;
    double curvatures[HISTORY]; /* step . change */
    double scale;               /* of the inverse Hessian, as first estimated */
} history;

static double *pair_in(const history *h, double *vectors, int pair)
{
    return vectors + (size_t)(pair % HISTORY) * h->size;
}

/* The two-loop recursion: minus the gradient, times the estimate of the inverse Hessian. */
static void choose_direction(const history *h, const double *gradient, double *direction)
{
    const int n = h->size, oldest = CLIFT_MAX(0, h->pairs - HISTORY);
    double alphas[HISTORY] = {0};

    for (int i = 0; i < n; i++)
        direction[i] = -gradient[i];
    for (int p = h->pairs - 1; p >= oldest; p--) {
        alphas[p % HISTORY] =
            cblas_ddot(n, pair_in(h, h->steps, p), 1, direction, 1) / h->curvatures[p % HISTORY];
        cblas_daxpy(n, -alphas[p % HISTORY], pair_in(h, h->changes, p), 1, direction, 1);
    }
    cblas_dscal(n, h->scale, direction, 1);
    for (int p = oldest; p < h->pairs; p++) {
        const double beta =
            cblas_ddot(n, pair_in(h, h->changes, p), 1, direction, 1) / h->curvatures[p % HISTORY];
        cblas_daxpy(n, alphas[p % HISTORY] - beta, pair_in(h, h->steps, p), 1, direction, 1);
    }
}

static void remember(history *h, const point *from, const point *to)
{
    double *step = pair_in(h, h->steps, h->pairs), *change = pair_in(h, h->changes, h->pairs);
    for (int i = 0; i < h->size; i++) {
        step[i] = to->x[i] - from->x[i];
        change[i] = to->gradient[i] - from->gradient[i];
    }
    const double curvature = cblas_ddot(h->size, step, 1, change, 1);
    if (curvature <= 0) { /* only by rounding; start afresh */
        h->pairs = 0;
        return;
    }
    h->curvatures[h->pairs++ % HISTORY] = curvature;
    h->scale = curvature / cblas_ddot(h->size, change, 1, change, 1);
}

/* Backtracking is enough: on a convex function, any step gives a usable curvature estimate. */
static clift_status line_search(const clift_objective *f, const point *from,
                                const double *direction, point *to, bool *found, clift_error *err)
{
    const double slope = cblas_ddot(f->size, from->gradient, 1, direction, 1);
    clift_status status = CLIFT_OK;
    double length = 1;

    *found = false;
    for (int halvings = 0; !status && !*found && halvings <= MOST_HALVINGS; halvings++) {
        for (int i = 0; i < f->size; i++)
            to->x[i] = from->x[i] + length * direction[i];
        status = f->evaluate(f->context, to->x, &to->value, to->gradient, err);
        *found = !status && to->value - from->value <= SUFFICIENT_DECREASE * length * slope;
        length /= 2;
    }
    return status;
}

clift_status clift_lbfgs(const clift_objective *objective, double *x, clift_fit *fit,
                         clift_error *err)
{
    enum { DIRECTION, X, GRADIENT, NEXT_X, NEXT_GRADIENT, STEPS, CHANGES = STEPS + HISTORY };
    const size_t n = objective->size;
    double *vectors = calloc((CHANGES + HISTORY) * n, sizeof *vectors);
    if (!vectors)
        return clift_out_of_memory(err);
    history h = {objective->size, 0, vectors + STEPS * n, vectors + CHANGES * n, {0}, 1};
    point here = {vectors + X * n, vectors + GRADIENT * n, 0};
    point next = {vectors + NEXT_X * n, vectors + NEXT_GRADIENT * n, 0};

    *fit = (clift_fit){0};
    cblas_dcopy(objective->size, x, 1, here.x, 1);
    clift_status status =
        objective->evaluate(objective->context, here.x, &here.value, here.gradient, err);
    for (bool found; !status; fit->iterations++) {
        fit->converged = cblas_dnrm2(objective->size, here.gradient, 1) <= objective->tolerance;
        if (fit->converged || fit->iterations == objective->most_iterations)
            break;
        choose_direction(&h, here.gradient, vectors + DIRECTION * n);
        status = line_search(objective, &here, vectors + DIRECTION * n, &next, &found, err);
        if (!found)
            break;
        remember(&h, &here, &next);
        const point left = here;
        here = next;
        next = left;
    }
    cblas_dcopy(objective->size, here.x, 1, x, 1);
    free(vectors);
    return status;
}
