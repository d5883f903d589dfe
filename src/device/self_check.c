/* A tiny BPNet, run on a device and on the CPU. On a GPU, its layers go to the fused kernel, cuDNN
 * and cuBLAS, forward and back. It is too narrow for split products. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/cpu.h"
#include "device/gpus.h"
#include "graph/build.h"
#include "graph/executor.h"
#include "graph/method.h"

enum {
    LENGTH = 96,
    SYMBOLS = 4,
    FILTERS = 32,
    STRANDS = 2,
    SAMPLES = 2,
    REFERENCES = 2,
    HEADS = 2
};
enum { OUTPUTS = HEADS + 1, MOST_CELLS = SAMPLES * LENGTH * HEADS * (SYMBOLS + 1) };

/* Float32 errs by about 1e-6 and TF32 by 1e-3, so `exact` also catches tensor cores left on. */
static const double EXACT_TOLERANCE = 3e-5, FAST_TOLERANCE = 1e-2;

typedef struct {
    uint8_t bases[SAMPLES * LENGTH], references[REFERENCES * SAMPLES * LENGTH];
    float ones[SAMPLES * LENGTH * STRANDS]; /* the targets' weights */
    float expected[OUTPUTS][MOST_CELLS], actual[OUTPUTS][MOST_CELLS];
} test_data;

/* In [0, 1). */
static float next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return (float)(*state >> 8) * 0x1p-24f;
}

static clift_value layer(clift_graph *graph, uint32_t *state, clift_value x, int taps, int dilation,
                         int filters)
{
    const int depth = taps * clift_graph_shape(graph, x).channels, margin = taps / 2 * dilation;
    const size_t count = (size_t)(depth + 1) * filters; /* the last row is the bias */
    float *weights = clift_graph_floats(graph, count);
    if (!weights)
        return CLIFT_NO_VALUE;
    for (size_t i = 0; i < count; i++)
        weights[i] = (4 * next_random(state) - 2) / sqrtf((float)depth);
    return clift_build_conv(graph, x,
                            (clift_conv){{taps, 1, dilation, {margin, margin}},
                                         CLIFT_NO_SLIDE,
                                         filters,
                                         .weights = weights,
                                         .bias = weights + count - filters});
}

static const clift_target TARGETS[HEADS] = {{CLIFT_TARGET_SOFTMAX, 0, {0, LENGTH}, {0, STRANDS}, 0},
                                            {CLIFT_TARGET_SUM, 1, {0, 1}, {0, STRANDS}, 0}};

static clift_status build_program(clift_graph *network, uint32_t *state, clift_graph *program,
                                  clift_error *err)
{
    const clift_activation relu = {.kind = CLIFT_RELU};

    clift_value x = clift_build_input(network, (clift_shape){LENGTH, 1, 1, SYMBOLS});
    x = clift_build_activation(network, layer(network, state, x, 9, 1, FILTERS), relu);
    const clift_value dilated = layer(network, state, x, 3, 4, FILTERS);
    x = clift_build_add(network, x, clift_build_activation(network, dilated, relu));
    x = layer(network, state, x, 7, 1, FILTERS / 4);
    clift_build_output(network, layer(network, state, x, 7, 1, STRANDS));
    clift_build_output(network, layer(network, state, clift_build_mean(network, x), 1, 1, STRANDS));

    const clift_status status = clift_graph_status(network, err);
    const clift_request request = {
        .targets = TARGETS, .target_count = HEADS, .references = REFERENCES};
    return status ? status : clift_derive_deepshap(network, &request, program, err);
}

static clift_status run_batch(clift_executor *executor, const test_data *t, int first, int count,
                              float results[OUTPUTS][MOST_CELLS], clift_error *err)
{
    uint8_t references[REFERENCES * SAMPLES * LENGTH];
    const void *inputs[] = {t->bases + first * LENGTH, references, t->ones, t->ones};
    float *outputs[OUTPUTS + 1] = {0};
    const int cells[OUTPUTS] = {LENGTH * STRANDS, STRANDS, MOST_CELLS / SAMPLES};

    for (int r = 0; r < REFERENCES; r++)
        memcpy(references + r * count * LENGTH, t->references + (r * SAMPLES + first) * LENGTH,
               (size_t)count * LENGTH);
    for (int o = 0; o < OUTPUTS; o++)
        outputs[o] = results[o] + first * cells[o];
    return clift_executor_run(executor, 0, (clift_batch_size){count, REFERENCES}, inputs, outputs,
                              err);
}

static clift_status run(clift_device *device, const clift_graph *program, const test_data *t,
                        float results[OUTPUTS][MOST_CELLS], clift_error *err)
{
    const clift_workload workload = {.samples = SAMPLES, .references = REFERENCES};
    clift_executor *executor;
    clift_status status = clift_executor_open(device, program, workload, &executor, err);
    for (int first = 0, count; !status && first < SAMPLES; first += count) {
        count = CLIFT_MIN(clift_executor_schedule(executor).batch.samples, SAMPLES - first);
        status = run_batch(executor, t, first, count, results, err);
    }
    clift_executor_close(executor);
    return status;
}

static clift_status compare(const test_data *t, clift_precision precision, clift_error *err)
{
    static const char *const names[OUTPUTS] = {"logits", "counts", "scores"};
    const double tolerance = precision == CLIFT_PRECISION_FAST ? FAST_TOLERANCE : EXACT_TOLERANCE;
    for (int o = 0; o < OUTPUTS; o++) {
        double difference = 0, norm = 0;
        for (int i = 0; i < MOST_CELLS; i++) {
            difference += pow((double)t->actual[o][i] - t->expected[o][i], 2);
            norm += pow(t->expected[o][i], 2);
        }
        const double error = sqrt(difference / norm);
        if (!(error <= tolerance))
            return clift_fail(
                err, CLIFT_EDEVICE,
                "it gives wrong numbers: a test network's %s differ from the CPU's by "
                "%.1e, above %.0e; unset NVIDIA_TF32_OVERRIDE if it is set, or try "
                "CLIFT_CUDA_METHOD=cublas, or another GPU",
                names[o], error, tolerance);
    }
    return CLIFT_OK;
}

clift_status clift_device_check(clift_device *device, clift_error *err)
{
    clift_graph network = {0}, program = {0};
    clift_device *cpu = NULL;
    uint32_t state = 1;
    test_data *t = calloc(1, sizeof *t);
    clift_status status;

    if (!t)
        return clift_out_of_memory(err);
    for (size_t i = 0; i < sizeof t->bases; i++)
        t->bases[i] = (uint8_t)(next_random(&state) * SYMBOLS);
    for (size_t i = 0; i < sizeof t->references; i++)
        t->references[i] = (uint8_t)(next_random(&state) * SYMBOLS);
    for (size_t i = 0; i < CLIFT_COUNT(t->ones); i++)
        t->ones[i] = 1;
    if ((status = build_program(&network, &state, &program, err)) ||
        (status = clift_cpu_open(1, NULL, &cpu, err)) ||
        (status = run(cpu, &program, t, t->expected, err)) ||
        (status = run(device, &program, t, t->actual, err)))
        goto done;
    status = compare(t, device->precision, err);
done:
    clift_device_close(cpu);
    clift_graph_release(&program);
    clift_graph_release(&network);
    free(t);
    return status;
}
