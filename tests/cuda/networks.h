/* Networks with random weights, and running them on a device. */
#ifndef CLIFT_TESTS_CUDA_NETWORKS_H
#define CLIFT_TESTS_CUDA_NETWORKS_H

#include "graph/build.h"
#include "graph/executor.h"
#include "graph/method.h"
#include "support/testing.h"

enum { PROFILE = 0, COUNTS = 1, SCORES = 2, MOST_OUTPUTS = 4 };

typedef struct {
    clift_graph network, program;
    test_random random;
    clift_target targets[2];
    clift_request request;
} model;

clift_slide slide(int taps, int stride, int dilation, int before, int after);
clift_value conv(model *m, clift_value x, clift_slide rows, clift_slide columns, int filters);
clift_value relu(model *m, clift_value x);
clift_value conv_1d(model *m, clift_value x, int taps, int dilation, int filters);

/** The program explains both heads. */
void make_chrombpnet(model *m, int length, int filters, int layers, int references);

/** A stem, a pool with TensorFlow's uneven padding, and strided blocks padded both ways. */
void make_resnet(model *m, int size);
void release(model *m);
uint8_t *random_bases(model *m, size_t count);
size_t output_cells(const model *m, int output);
clift_executor *open_executor(clift_device *device, const model *m, clift_workload workload);

/** One output of one batch. */
float *run(clift_executor *executor, const model *m, int queue, int samples,
           const void *const *inputs, int output);
void assert_matches_cpu(clift_device *device, const model *m, int references,
                        const void *const *inputs, int output, const float *actual);

#endif
