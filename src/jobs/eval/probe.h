/* Classifiers of frozen embeddings. They compute in double precision, in blocks of a fixed size, so
 * that the number of threads changes no bit of a result. */
#ifndef CLIFT_JOBS_EVAL_PROBE_H
#define CLIFT_JOBS_EVAL_PROBE_H

#include "base/log.h"
#include "base/util.h"
#include "cpu/blas.h"
#include "jobs/eval/lbfgs.h"
#include "jobs/eval/metrics.h"

typedef struct {
    size_t count;
    const float *values; /* (count, width) */
    const int *labels;   /* below the number of classes; in a test set, negative for none */
} clift_examples;

typedef struct {
    clift_examples train, test; /* at least one each; every test label occurs in training */
    int width, classes;
    int threads;
    clift_observer observer; /* for progress */
} clift_probe;

static inline int clift_probe_workers(const clift_probe *probe, size_t blocks)
{
    return (int)CLIFT_MIN(blocks, (size_t)probe->threads);
}

/** The `k` training examples of greatest cosine similarity have a vote each; of two equally near,
 *  the earlier counts. `k` is from 1 to their number.
 *  @param predictions one for each test example. */
CLIFT_NODISCARD clift_status clift_knn_probe(const clift_probe *probe, int k,
                                             clift_prediction *predictions, clift_error *err);

/** Multinomial logistic regression on features standardised over the training set. It minimises the
 *  sum of the cross-entropies plus l2 / 2 times the sum of the squared weights, biases aside. */
CLIFT_NODISCARD clift_status clift_linear_probe(const clift_probe *probe, double l2,
                                                clift_prediction *predictions, clift_fit *fit,
                                                clift_error *err);

#endif
