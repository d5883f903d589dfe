#include "support/conformance.h"

#include <string.h>

#include "graph/build.h"
#include "graph/executor.h"
#include "support/evaluate.h"
#include "support/op_cases.h"
#include "support/random_network.h"

/* `count` samples from `first`, out of inputs that hold `samples`. */
static const void **take_samples(const clift_graph *program, void *const *inputs,
                                 clift_workload all, int first, int count)
{
    const void **taken = allocate(program->input_count + 1, sizeof *taken);
    for (int port = 0; port < program->input_count; port++) {
        const clift_value value = program->inputs[port].value;
        if (value == CLIFT_NO_VALUE)
            continue;
        const size_t bytes =
            clift_tensor_bytes(program->inputs[port].shape, program->inputs[port].type);
        const int copies =
            program->nodes[value].stage == CLIFT_STAGE_REFERENCE ? all.references : 1;
        char *part = allocate((size_t)copies * count, bytes);
        for (int r = 0; r < copies; r++)
            memcpy(part + r * count * bytes,
                   (const char *)inputs[port] + (r * all.samples + first) * bytes, count * bytes);
        taken[port] = part;
    }
    return taken;
}

static size_t output_cells(const clift_graph *program, int output)
{
    return clift_cells(program->outputs[output].shape);
}

/* Relative L2, but with a floor: a lone sum that nearly cancels is no test of relative accuracy. */
static double mixed_error(const float *actual, const float *expected, size_t count)
{
    const double relative = relative_error(actual, expected, count);
    return count > 8 ? relative : CLIFT_MIN(relative, largest_error(actual, expected, count));
}

void check_program(clift_device *device, const clift_graph *program, void *const *inputs,
                   clift_workload all, double tolerance, const char *what)
{
    clift_executor *executor;
    clift_error err;
    assert_ok(clift_executor_open(device, program, all, &executor, &err), &err);
    const clift_schedule schedule = clift_executor_schedule(executor);

    for (int first = 0, turn = 0; first < (int)all.samples; first += schedule.batch.samples) {
        const int count = CLIFT_MIN(schedule.batch.samples, (int)all.samples - first);
        float **actual = allocate(program->output_count, sizeof *actual);
        for (int o = 0; o < program->output_count; o++)
            actual[o] = allocate(count * output_cells(program, o), sizeof(float));
        assert_ok(clift_executor_run(executor, turn++ % schedule.workers,
                                     (clift_batch_size){count, all.references},
                                     take_samples(program, inputs, all, first, count), actual,
                                     &err),
                  &err);

        for (int s = 0; s < count; s++) {
            float **expected = evaluate_stages(
                program, take_samples(program, inputs, all, first + s, 1), all.references);
            for (int o = 0; o < program->output_count; o++) {
                const size_t cells = output_cells(program, o);
                assert_below(mixed_error(actual[o] + s * cells, expected[o], cells), tolerance,
                             text("the error of %s, output %d, on %s", what, o, device->name));
            }
        }
    }
    clift_executor_close(executor);
}

static void check_op(clift_device *device, const clift_op *op, int seed)
{
    op_case c;
    make_op_case(&c, op, seed);
    clift_value value = c.value;

    const int rows = clift_graph_shape(&c.graph, value).rows;
    if (seed % 3 == 2) {
        const int before = random_int(&c.random, 0, rows - 1);
        const int after = random_int(&c.random, 0, rows - 1 - before);
        value = clift_build_pad(&c.graph, value, (clift_padding){.rows = {-before, -after}});
    }
    if (c.graph.nodes[value].stage == CLIFT_STAGE_REFERENCE && op != &clift_op_accumulate)
        value = clift_graph_append(&c.graph,
                                   (clift_node){.op = &clift_op_accumulate, .inputs = {value}});
    clift_build_output(&c.graph, value);

    const bool coarse = device->precision == CLIFT_PRECISION_FAST &&
                        (op == &clift_op_conv || op == &clift_op_matmul);
    check_program(device, &c.graph, c.inputs,
                  (clift_workload){.samples = CASE_SAMPLES, .references = CASE_REFERENCES},
                  coarse ? 1e-2 : 1e-5, text("%s, case %d", clift_op_name(op), seed));
    clift_graph_release(&c.graph);
}

void check_op_cases(clift_device *device, const clift_op *op, int cases)
{
    for (int seed = 0; seed < cases; seed++)
        check_op(device, op, seed);
}

void check_op_table(clift_device *device, int cases)
{
    for (const clift_op *const *op = clift_ops; *op; op++)
        /* Convolution has by far the most paths. */
        check_op_cases(device, *op, *op == &clift_op_conv ? 4 * cases : cases);
}

static void check_gradient(clift_device *device, const random_network *network, int seed)
{
    clift_graph program;
    clift_error err;

    assert_ok(clift_derive_gradient(&network->graph, &network->request, &program, &err), &err);
    const void *inputs[] = {blurred_sequences(network), network->inputs[CONTROL_PORT]};
    check_program(
        device, &program,
        (void *const *)with_target_weights(&program, &network->request, inputs, NETWORK_SAMPLES),
        (clift_workload){.samples = NETWORK_SAMPLES}, 1e-4,
        text("the gradient of network %d", seed));
    clift_graph_release(&program);
}

void check_random_networks(clift_device *device, int count)
{
    const bool exact = device->precision == CLIFT_PRECISION_EXACT;
    for (int seed = 0; seed < 2 * count; seed++) {
        const network_kind kind = seed < count               ? NETWORK_1D
                                  : seed < count + count / 2 ? NETWORK_2D
                                                             : NETWORK_MIXED;
        random_network network;
        clift_graph prediction, explanation;
        clift_error err;

        make_random_network(&network, kind, seed, exact);
        assert_ok(clift_derive_prediction(&network.graph,
                                          &(clift_request){.sequence_input = SEQUENCE_PORT},
                                          &prediction, &err),
                  &err);
        assert_ok(clift_derive_deepshap(&network.graph, &network.request, &explanation, &err),
                  &err);
        check_program(device, &prediction, network.inputs,
                      (clift_workload){.samples = NETWORK_SAMPLES, .references = 0},
                      exact ? 1e-4 : 1e-2, text("predicting network %d", seed));
        check_program(
            device, &explanation,
            (void *const *)with_target_weights(&explanation, &network.request,
                                               (const void *const *)network.inputs,
                                               NETWORK_SAMPLES),
            (clift_workload){.samples = NETWORK_SAMPLES, .references = NETWORK_REFERENCES},
            exact ? 1e-4 : 1e-2, text("explaining network %d", seed));
        if (exact && seed % 2) /* coarse rounding would move a ReLU across its kink */
            check_gradient(device, &network, seed);
        clift_graph_release(&explanation);
        clift_graph_release(&prediction);
        clift_graph_release(&network.graph);
    }
}
