#include "cuda/guard.h"

#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/relative_error.h"
#include "graph/build.h"
#include "graph/executor.h"

/* Enough for several blocks of threads. Each sample gets a row more, to end in a partial tile. */
enum { TRIAL_SAMPLES = 2, TRIAL_PIXELS = 512 };

/* On a model of the adder, the widest split layer errs by 2e-6, and one of 512 channels by 5e-6 if
 * its taps share a sum. cuDNN's float32 sums may be long, and so noisier. Operands of 11 bits err
 * by 3e-4, or by twice that if they are truncated. */
static double tolerance(const clift_cuda_policy *policy, clift_cuda_method method)
{
    if (policy->precision == CLIFT_PRECISION_FAST)
        return 3e-3;
    return method == CLIFT_CUDA_CUDNN ? 2e-5 : CLIFT_SPLIT_TOLERANCE;
}

/* The layer alone, on its first rows, and without a bias that would hide errors. */
static clift_status build_trial(clift_cuda_conv conv, clift_graph *graph, clift_error *err)
{
    clift_node node = *conv.node;
    const int rows = CLIFT_MAX(2, TRIAL_PIXELS / clift_row_pixels(node.shape) + 1);
    const int surplus = CLIFT_MAX(0, node.shape.rows - rows) * node.params.window.rows.stride;

    /* A padded layer has fewer rows in than out. */
    conv.in.rows = CLIFT_MAX(CLIFT_MIN(rows, conv.in.rows), conv.in.rows - surplus);
    node.inputs[0] = clift_build_input(graph, conv.in);
    node.bias.data = NULL;
    node.stage = CLIFT_STAGE_SAMPLE;
    clift_build_output(graph, clift_graph_append(graph, node));
    return clift_graph_status(graph, err);
}

static clift_status run_trial(const clift_gpu *gpu, clift_cuda_policy policy,
                              const clift_graph *graph, const float *x, float *y, clift_error *err)
{
    clift_gpu unguarded = *gpu;
    clift_executor *executor;

    unguarded.policy = policy;
    unguarded.in_trial = true;
    const clift_workload workload = {TRIAL_SAMPLES, .batch = TRIAL_SAMPLES};
    clift_status status = clift_executor_open(&unguarded.base, graph, workload, &executor, err);
    if (!status)
        status = clift_executor_run(executor, 0, (clift_batch_size){TRIAL_SAMPLES, 0},
                                    (const void *[]){x}, (float *[]){y}, err);
    clift_executor_close(executor);
    return status;
}

/* Weights that are not finite spoil float32 too, which is no fault of a method. */
static double error_of(const float *actual, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(expected[i]))
            return 0;
    return clift_relative_error(actual, expected, count);
}

typedef struct {
    double error;
    size_t pixels; /* of input */
} outcome;

static clift_status measure(const clift_gpu *gpu, clift_cuda_policy policy,
                            clift_cuda_method method, clift_cuda_conv conv, outcome *result,
                            clift_error *err)
{
    const clift_cuda_policy float32 = {CLIFT_PRECISION_EXACT, .forced = CLIFT_CUDA_CUBLAS};
    unsigned short seed[3] = {1, 2, 3};
    clift_graph graph = {0};
    clift_status status = build_trial(conv, &graph, err);

    if (status)
        goto done;
    const size_t in = (size_t)TRIAL_SAMPLES * clift_cells(graph.inputs->shape);
    const size_t out = (size_t)TRIAL_SAMPLES * clift_cells(graph.outputs->shape);
    float *x = clift_graph_floats(&graph, in);
    float *expected = clift_graph_floats(&graph, out), *actual = clift_graph_floats(&graph, out);
    if ((status = clift_graph_status(&graph, err)))
        goto done;
    for (size_t i = 0; i < in; i++)
        x[i] = (float)(2 * erand48(seed) - 1);
    policy.forced = method;
    if (!(status = run_trial(gpu, float32, &graph, x, expected, err)) &&
        !(status = run_trial(gpu, policy, &graph, x, actual, err)))
        *result = (outcome){error_of(actual, expected, out), in / conv.in.channels};
done:
    clift_graph_release(&graph);
    return status;
}

/* Its node is null unless the step computes a convolution. */
static clift_cuda_conv conv_of(const clift_plan *plan, int step)
{
    const clift_node *node = &plan->graph->nodes[plan->steps[step].values[0]];
    if (node->op->id != CLIFT_OP_CONV || clift_span_empty(plan->steps[step].rows))
        return (clift_cuda_conv){0};
    return (clift_cuda_conv){node, plan->graph->nodes[node->inputs[0]].shape};
}

/* The first layer of a kind stands for all, which keeps opening quick. Only cuDNN chooses its code
 * by the dilation. */
static bool is_first_of_its_kind(const clift_plan *plan, const clift_cuda_policy *policy,
                                 clift_cuda_conv own, int step)
{
    const clift_cuda_method method = clift_cuda_choose_method(policy, own);
    const clift_slide slide = own.node->params.window.rows;

    for (int earlier = 0; earlier < step; earlier++) {
        const clift_cuda_conv other = conv_of(plan, earlier);
        if (other.node && other.node->weights.count == own.node->weights.count &&
            other.node->shape.channels == own.node->shape.channels &&
            other.node->params.window.rows.stride == slide.stride &&
            (other.node->params.window.rows.dilation == slide.dilation ||
             method != CLIFT_CUDA_CUDNN) &&
            other.in.channels == own.in.channels && other.in.targets == own.in.targets &&
            clift_cuda_choose_method(policy, other) == method)
            return false;
    }
    return true;
}

clift_status clift_cuda_guard(const clift_gpu *gpu, const clift_plan *plan,
                              clift_cuda_policy *policy, clift_error *err)
{
    for (int step = 0; step < plan->step_count; step++) {
        const clift_cuda_conv conv = conv_of(plan, step);
        const clift_cuda_method method =
            conv.node ? clift_cuda_choose_method(policy, conv) : CLIFT_CUDA_CUBLAS;
        if (method == CLIFT_CUDA_CUBLAS || !is_first_of_its_kind(plan, policy, conv, step))
            continue;
        outcome trial = {0};
        const clift_status status = measure(gpu, *policy, method, conv, &trial, err);
        if (status)
            return status;
        if (trial.error <= tolerance(policy, method))
            continue;
        policy->unusable[method] = true;
        clift_log(&gpu->base.observer, CLIFT_WARNING,
                  "the method %s gives wrong numbers on this GPU, so the slower cublas replaces "
                  "it: on %zu pixels, a layer of %d channels and %d filters differs from float32 "
                  "by %.1e, above %.0e",
                  clift_cuda_method_name(method), trial.pixels, conv.in.channels,
                  conv.node->shape.channels, trial.error, tolerance(policy, method));
    }
    return CLIFT_OK;
}
