/* k-nearest neighbours, by matrix products of a block of test examples with a tile of training
 * examples at a time. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/pipeline.h"
#include "jobs/eval/probe.h"

enum { BLOCK = 256, TILE = 256 };

/* Edge kernels of a matrix product add in another order. Similarities are compared on this grid, so
 * that its last bits do not decide between two copies of an image. */
static const double GRID = 0x1p40;

typedef struct {
    double similarity;
    int label;
} neighbour;

typedef struct {
    double *queries, *tile, *similarities, *votes;
    neighbour *nearest; /* (BLOCK, k), nearest first */
} workspace;

typedef struct {
    const clift_probe *probe;
    int k;
    clift_prediction *predictions;
    workspace *spaces; /* by worker */
} search;

/* @return how many rows there were, from `first`. */
static int load_unit_vectors(const clift_examples *examples, int width, size_t first, size_t most,
                             double *units)
{
    const size_t count = CLIFT_MIN(most, examples->count - first);
    for (size_t i = 0; i < count; i++)
        clift_unit_vector(examples->values + (first + i) * width, width, units + i * width);
    return (int)count;
}

static void keep_nearest(neighbour *nearest, int k, const double *similarities, const int *labels,
                         int count)
{
    for (int j = 0; j < count; j++) {
        if (similarities[j] * GRID <= nearest[k - 1].similarity)
            continue;
        const neighbour candidate = {rint(similarities[j] * GRID), labels[j]};
        int place = k;
        for (; place > 0 && nearest[place - 1].similarity < candidate.similarity; place--)
            if (place < k)
                nearest[place] = nearest[place - 1];
        if (place < k)
            nearest[place] = candidate;
    }
}

static clift_status search_block(void *context, size_t block, int worker, int slot,
                                 clift_error *err)
{
    (void)slot, (void)err;
    const search *s = context;
    const clift_probe *probe = s->probe;
    const workspace *w = &s->spaces[worker];
    const size_t first = block * BLOCK, k = s->k;
    const int width = probe->width,
              rows = load_unit_vectors(&probe->test, width, first, BLOCK, w->queries);

    for (size_t i = 0; i < rows * k; i++)
        w->nearest[i].similarity = -INFINITY;
    for (size_t start = 0; start < probe->train.count; start += TILE) {
        const int count = load_unit_vectors(&probe->train, width, start, TILE, w->tile);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, count, width, 1, w->queries,
                    width, w->tile, width, 0, w->similarities, TILE);
        for (int i = 0; i < rows; i++)
            keep_nearest(w->nearest + i * k, s->k, w->similarities + i * TILE,
                         probe->train.labels + start, count);
    }
    for (int i = 0; i < rows; i++) {
        memset(w->votes, 0, probe->classes * sizeof *w->votes);
        for (size_t j = 0; j < k; j++)
            w->votes[w->nearest[i * k + j].label]++;
        s->predictions[first + i] =
            clift_classify_votes(w->votes, probe->classes, probe->test.labels[first + i]);
    }
    return CLIFT_OK;
}

static clift_status log_progress(const clift_probe *probe, size_t done, clift_error *err)
{
    return clift_log_progress(&probe->observer, "finding neighbours", done, probe->test.count, err);
}

static clift_status report_block(void *context, size_t block, int slot, clift_error *err)
{
    (void)slot;
    const clift_probe *probe = ((const search *)context)->probe;
    return log_progress(probe, CLIFT_MIN((block + 1) * BLOCK, probe->test.count), err);
}

clift_status clift_knn_probe(const clift_probe *probe, int k, clift_prediction *predictions,
                             clift_error *err)
{
    const size_t blocks = CLIFT_CEIL_DIV(probe->test.count, BLOCK), width = probe->width;
    const int workers = clift_probe_workers(probe, blocks);
    clift_allocations memory = {0};
    search s = {probe, k, predictions, clift_allocate(&memory, workers, sizeof(workspace))};
    const clift_pipeline pipeline = {blocks, workers,      CLIFT_SLOTS_PER_WORKER * workers,
                                     &s,     search_block, .commit = report_block};

    for (workspace *w = s.spaces; w && w < s.spaces + workers; w++) {
        w->queries = clift_allocate(&memory, BLOCK * width, sizeof(double));
        w->tile = clift_allocate(&memory, TILE * width, sizeof(double));
        w->similarities = clift_allocate(&memory, BLOCK * TILE, sizeof(double));
        w->votes = clift_allocate(&memory, probe->classes, sizeof(double));
        w->nearest = clift_allocate(&memory, BLOCK * (size_t)k, sizeof(neighbour));
    }
    clift_status status = memory.failed ? clift_out_of_memory(err) : clift_blas_start(err);
    if (!status && !(status = log_progress(probe, 0, err)))
        status = clift_pipeline_run(&pipeline, err);
    clift_allocations_release(&memory);
    return status;
}
