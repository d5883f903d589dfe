/* The linear probe. Embeddings are strongly correlated, which slows L-BFGS down. So it works on
 * V = W L, where L L' estimates the Hessian from the features' correlations: the same minimum, in
 * several times fewer iterations. */
#include <cblas.h>
#include <f77blas.h>
#include <limits.h>
#include <math.h>

#include "base/pipeline.h"
#include "jobs/eval/probe.h"

enum { BLOCK = 256, MOST_ITERATIONS = 10000 };
static const double TOLERANCE = 1e-6;
/* The cross-entropy's second derivative, p (1 - p), for a typical image near the minimum. */
static const double TYPICAL_CURVATURE = 0.02;

typedef struct {
    double *features, *logits; /* of a block */
    double *gradient, loss;    /* summed over it */
} block_sums;

/* Only classes with training examples are fitted: another's bias would diverge. */
typedef struct {
    const clift_probe *probe;
    int columns;      /* the features, and a 1 for the bias */
    int fitted, *row; /* by class, its row of the weights or -1 */
    double penalty;   /* for the mean cross-entropy */
    double *means, *scales;
    double *factor;    /* L, (columns, columns) */
    double *variables; /* V, (fitted, columns) */
    double *weights;   /* W, likewise */
    double *logits;    /* of one test example, by class */
    int workers;
    block_sums *slots;          /* one for each worker */
    double *gradient, loss;     /* of the evaluation under way */
    double first_norm, percent; /* of the gradient; of the way from there to the tolerance */
} regression;

static void measure_features(regression *r)
{
    const clift_examples *train = &r->probe->train;
    const int width = r->probe->width;
    const float *end = train->values + train->count * width;

    for (const float *x = train->values; x < end; x += width)
        for (int j = 0; j < width; j++)
            r->means[j] += x[j];
    for (int j = 0; j < width; j++)
        r->means[j] /= (double)train->count;
    for (const float *x = train->values; x < end; x += width)
        for (int j = 0; j < width; j++)
            r->scales[j] += (x[j] - r->means[j]) * (x[j] - r->means[j]);
    for (int j = 0; j < width; j++)
        r->scales[j] = r->scales[j] > 0 ? sqrt((double)train->count / r->scales[j]) : 0;
}

/* @return the rows in the block. */
static int standardise(const regression *r, const clift_examples *examples, size_t first,
                       double *features)
{
    const int rows = (int)CLIFT_MIN(BLOCK, examples->count - first), width = r->probe->width;
    for (int i = 0; i < rows; i++, features += r->columns) {
        const float *x = examples->values + (first + i) * width;
        for (int j = 0; j < width; j++)
            features[j] = (x[j] - r->means[j]) * r->scales[j];
        features[width] = 1;
    }
    return rows;
}

static int block_logits(const regression *r, const clift_examples *examples, size_t first,
                        const block_sums *block)
{
    const int rows = standardise(r, examples, first, block->features);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, r->fitted, r->columns, 1,
                block->features, r->columns, r->weights, r->columns, 0, block->logits, r->fitted);
    return rows;
}

static clift_status log_progress(const regression *r, clift_error *err)
{
    return clift_log_progress(&r->probe->observer, "fitting the linear probe", (size_t)r->percent,
                              100, err);
}

static clift_status precondition(regression *r, clift_error *err)
{
    const clift_examples *train = &r->probe->train;
    blasint n = r->columns, failure = 0;
    clift_status status = CLIFT_OK;

    for (size_t first = 0; !status && first < train->count; first += BLOCK) {
        const int rows = standardise(r, train, first, r->slots->features);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, rows,
                    TYPICAL_CURVATURE / (double)train->count, r->slots->features, n, 1, r->factor,
                    n);
        status = log_progress(r, err);
    }
    for (size_t j = 0; j < (size_t)n; j++)
        r->factor[j * n + j] += fmax(r->penalty, 1e-10); /* well clear of rounding */
    if (!status)
        BLASFUNC(dpotrf)("U", &n, r->factor, &n, &failure); /* Fortran's upper is our lower */
    return failure ? clift_fail(err, CLIFT_EINVAL, "the embeddings are not all finite") : status;
}

static void set_weights(regression *r, const double *variables)
{
    cblas_dcopy(r->fitted * r->columns, variables, 1, r->weights, 1);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, r->fitted,
                r->columns, 1, r->factor, r->columns, r->weights, r->columns);
}

/* Turns logits into the derivatives of the cross-entropy, which it returns. */
static double differentiate(double *logits, int classes, int label)
{
    const double cross_entropy = clift_classify_logits(logits, classes, label).cross_entropy;
    const double log_sum = logits[label] + cross_entropy;
    for (int c = 0; c < classes; c++)
        logits[c] = exp(logits[c] - log_sum) - (c == label);
    return cross_entropy;
}

static clift_status sum_block(void *context, size_t number, int worker, int slot, clift_error *err)
{
    (void)worker, (void)err;
    const regression *r = context;
    const clift_examples *train = &r->probe->train;
    block_sums *block = &r->slots[slot];
    const int rows = block_logits(r, train, number * BLOCK, block);

    block->loss = 0;
    for (int i = 0; i < rows; i++)
        block->loss += differentiate(block->logits + i * r->fitted, r->fitted,
                                     r->row[train->labels[number * BLOCK + i]]);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, r->fitted, r->columns, rows, 1,
                block->logits, r->fitted, block->features, r->columns, 0, block->gradient,
                r->columns);
    return CLIFT_OK;
}

static clift_status add_block(void *context, size_t number, int slot, clift_error *err)
{
    (void)number, (void)err;
    regression *r = context;
    const double share = 1 / (double)r->probe->train.count;
    r->loss += share * r->slots[slot].loss;
    cblas_daxpy(r->fitted * r->columns, share, r->slots[slot].gradient, 1, r->gradient, 1);
    return CLIFT_OK;
}

/* The gradient shrinks roughly geometrically, so its logarithm measures progress. */
static clift_status report_descent(regression *r, double gradient_norm, clift_error *err)
{
    if (r->first_norm == 0)
        r->first_norm = gradient_norm;
    if (gradient_norm > TOLERANCE && gradient_norm < r->first_norm)
        r->percent = fmax(r->percent, 100 * log(r->first_norm / gradient_norm) /
                                          log(r->first_norm / TOLERANCE));
    return log_progress(r, err);
}

static clift_status evaluate(void *context, const double *variables, double *value,
                             double *gradient, clift_error *err)
{
    regression *r = context;
    const size_t blocks = CLIFT_CEIL_DIV(r->probe->train.count, BLOCK);
    const clift_pipeline pipeline = {blocks, r->workers, r->workers,
                                     r,      sum_block,  .commit = add_block};
    clift_status status;

    set_weights(r, variables);
    r->gradient = gradient;
    r->loss = 0;
    for (int i = 0; i < r->fitted * r->columns; i++) {
        gradient[i] = i % r->columns < r->probe->width ? r->penalty * r->weights[i] : 0;
        r->loss += gradient[i] * r->weights[i] / 2;
    }
    if ((status = clift_pipeline_run(&pipeline, err)))
        return status;
    *value = r->loss;
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, r->fitted,
                r->columns, 1, r->factor, r->columns, gradient, r->columns);
    return report_descent(r, cblas_dnrm2(r->fitted * r->columns, gradient, 1), err);
}

static void classify(regression *r, clift_prediction *predictions)
{
    const clift_probe *probe = r->probe;
    set_weights(r, r->variables);
    for (size_t i = 0; i < probe->test.count; i++) {
        if (i % BLOCK == 0)
            block_logits(r, &probe->test, i, r->slots);
        for (int c = 0; c < probe->classes; c++)
            r->logits[c] =
                r->row[c] < 0 ? -INFINITY : r->slots->logits[i % BLOCK * r->fitted + r->row[c]];
        predictions[i] = clift_classify_logits(r->logits, probe->classes, probe->test.labels[i]);
    }
}

static bool allocate(regression *r, clift_allocations *memory)
{
    const clift_probe *probe = r->probe;
    if (!(r->row = clift_allocate(memory, probe->classes, sizeof *r->row)))
        return false;
    for (size_t i = 0; i < probe->train.count; i++)
        r->row[probe->train.labels[i]] = true;
    for (int c = 0; c < probe->classes; c++)
        r->row[c] = r->row[c] ? r->fitted++ : -1;

    const size_t columns = r->columns, size = r->fitted * columns;
    if (!size || size > INT_MAX)
        return false;
    r->means = clift_allocate(memory, columns, sizeof(double));
    r->scales = clift_allocate(memory, columns, sizeof(double));
    r->factor = clift_allocate(memory, columns * columns, sizeof(double));
    r->variables = clift_allocate(memory, size, sizeof(double));
    r->weights = clift_allocate(memory, size, sizeof(double));
    r->logits = clift_allocate(memory, probe->classes, sizeof(double));
    r->slots = clift_allocate(memory, r->workers, sizeof *r->slots);
    for (block_sums *slot = r->slots; slot && slot < r->slots + r->workers; slot++) {
        slot->features = clift_allocate(memory, BLOCK * columns, sizeof(double));
        slot->logits = clift_allocate(memory, BLOCK * (size_t)r->fitted, sizeof(double));
        slot->gradient = clift_allocate(memory, size, sizeof(double));
    }
    return !memory->failed;
}

clift_status clift_linear_probe(const clift_probe *probe, double l2, clift_prediction *predictions,
                                clift_fit *fit, clift_error *err)
{
    regression r = {
        .probe = probe,
        .columns = probe->width + 1,
        .penalty = l2 / (double)probe->train.count,
        .workers = clift_probe_workers(probe, CLIFT_CEIL_DIV(probe->train.count, BLOCK)),
    };
    clift_allocations memory = {0};
    clift_status status = allocate(&r, &memory) ? clift_blas_start(err) : clift_out_of_memory(err);

    if (!status) {
        const clift_objective objective = {r.fitted * r.columns, evaluate, &r, TOLERANCE,
                                           MOST_ITERATIONS};
        measure_features(&r);
        if (!(status = precondition(&r, err)) &&
            !(status = clift_lbfgs(&objective, r.variables, fit, err)))
            classify(&r, predictions);
    }
    clift_allocations_release(&memory);
    return status;
}
