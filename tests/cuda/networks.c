#include "networks.h"

#include <math.h>
#include <string.h>

#include "support/evaluate.h"

clift_slide slide(int taps, int stride, int dilation, int before, int after)
{
    return (clift_slide){taps, stride, dilation, {before, after}};
}

clift_value conv(model *m, clift_value x, clift_slide rows, clift_slide columns, int filters)
{
    const int depth = rows.taps * columns.taps * clift_graph_shape(&m->network, x).channels;
    float *weights = clift_graph_floats(&m->network, (size_t)depth * filters);
    float *bias = clift_graph_floats(&m->network, filters);
    random_floats(&m->random, weights, (size_t)depth * filters, 2 / sqrtf((float)depth));
    random_floats(&m->random, bias, filters, 0.1f);
    return clift_build_conv(&m->network, x,
                            (clift_conv){rows, columns, filters, weights, .bias = bias});
}

clift_value relu(model *m, clift_value x)
{
    return clift_build_activation(&m->network, x, (clift_activation){.kind = CLIFT_RELU});
}

clift_value conv_1d(model *m, clift_value x, int taps, int dilation, int filters)
{
    return conv(m, x, slide(taps, 1, dilation, 0, 0), CLIFT_NO_SLIDE, filters);
}

void make_chrombpnet(model *m, int length, int filters, int layers, int references)
{
    clift_graph *graph = &m->network;
    clift_error err;
    *m = (model){.random = {1}};
    clift_value x = clift_build_input(graph, (clift_shape){length, 1, 1, 4});
    x = relu(m, conv_1d(m, x, 21, 1, filters));
    for (int dilation = 2; dilation <= 1 << layers; dilation *= 2) {
        const clift_value y = relu(m, conv_1d(m, x, 3, dilation, filters));
        x = clift_build_pad(graph, x, (clift_padding){.rows = {-dilation, -dilation}});
        x = clift_build_add(graph, x, y);
    }
    clift_build_output(graph, conv_1d(m, x, 75, 1, 1));
    clift_build_output(graph, conv_1d(m, clift_build_mean(graph, x), 1, 1, 1));

    const int rows = graph->outputs[PROFILE].shape.rows;
    const clift_target targets[] = {{CLIFT_TARGET_SOFTMAX, PROFILE, {0, rows}, {0, 1}, 0},
                                    {CLIFT_TARGET_SUM, COUNTS, {0, 1}, {0, 1}, 0}};
    m->request = (clift_request){.targets = memcpy(m->targets, targets, sizeof targets),
                                 .target_count = 2,
                                 .references = references};
    assert_ok(clift_derive_deepshap(graph, &m->request, &m->program, &err), &err);
}

void make_resnet(model *m, int size)
{
    clift_graph *graph = &m->network;
    const clift_slide stem = slide(7, 2, 1, 3, 3), same = slide(3, 1, 1, 1, 1);
    const clift_slide uneven = slide(3, 2, 1, 0, 1), skip = slide(1, 2, 1, 0, 0);
    clift_error err;
    *m = (model){.random = {2}};
    clift_value x = clift_build_input(graph, (clift_shape){size, size, 1, 3});
    x = clift_build_max_pool(graph, relu(m, conv(m, x, stem, stem, 16)),
                             (clift_window){uneven, uneven});
    for (int block = 0; block < 2; block++) {
        const clift_slide down = block ? uneven : slide(3, 2, 1, 1, 1);
        const int filters = 32 << block;
        const clift_value y =
            conv(m, relu(m, conv(m, x, down, down, filters)), same, same, filters);
        x = relu(m, clift_build_add(graph, y, conv(m, x, skip, skip, filters)));
    }
    clift_build_output(graph, conv_1d(m, clift_build_mean(graph, x), 1, 1, 10));
    assert_ok(clift_derive_prediction(graph, &(clift_request){.sequence_input = CLIFT_NO_PORT},
                                      &m->program, &err),
              &err);
}

void release(model *m)
{
    clift_graph_release(&m->program);
    clift_graph_release(&m->network);
}

uint8_t *random_bases(model *m, size_t count)
{
    uint8_t *bases = allocate(count, 1);
    for (size_t i = 0; i < count; i++)
        bases[i] = random_int(&m->random, 0, 3);
    return bases;
}

size_t output_cells(const model *m, int output)
{
    return clift_cells(m->program.outputs[output].shape);
}

clift_executor *open_executor(clift_device *device, const model *m, clift_workload workload)
{
    clift_executor *executor;
    clift_error err;
    assert_ok(clift_executor_open(device, &m->program, workload, &executor, &err), &err);
    return executor;
}

float *run(clift_executor *executor, const model *m, int queue, int samples,
           const void *const *inputs, int output)
{
    float *outputs[MOST_OUTPUTS] = {0};
    clift_error err;
    outputs[output] = allocate(samples * output_cells(m, output), sizeof(float));
    assert_ok(clift_executor_run(
                  executor, queue, (clift_batch_size){samples, m->request.references},
                  with_target_weights(&m->program, &m->request, inputs, samples), outputs, &err),
              &err);
    return outputs[output];
}

void assert_matches_cpu(clift_device *device, const model *m, int references,
                        const void *const *inputs, int output, const float *actual)
{
    clift_device *cpu;
    clift_error err;
    assert_ok(clift_device_open(&(clift_device_options){.name = "cpu"}, &cpu, &err), &err);
    clift_executor *executor =
        open_executor(cpu, m, (clift_workload){.samples = 1, .references = references});
    const float *expected = run(executor, m, 0, 1, inputs, output);
    assert_below(relative_error(actual, expected, output_cells(m, output)),
                 device->precision == CLIFT_PRECISION_EXACT ? 1e-4 : 1e-2, "the error");
    clift_executor_close(executor);
    clift_device_close(cpu);
}
