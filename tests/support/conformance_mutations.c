/* Mutagenesis programs against the whole network, run again for each mutation. */
#include "support/conformance.h"

#include <math.h>

#include "graph/executor.h"
#include "support/evaluate.h"
#include "support/random_network.h"

enum { MUTATIONS = 7, SYMBOLS = 4, WIDEST = 9 };

typedef struct {
    random_network network;
    clift_span positions;
    int width;
    /* As an executor takes them, for one sample. */
    float position[MUTATIONS], change[MUTATIONS * WIDEST * SYMBOLS];
} mutation_case;

/* The first two are at the ends of the positions, and the last changes nothing. Every other
 * network has mutations of several symbols. */
static void choose_mutations(mutation_case *c, int seed)
{
    test_random random = {0x2545f4914f6cdd1dU * (seed + 1)};
    const uint8_t *sequence = c->network.inputs[SEQUENCE_PORT];
    const int length = c->network.length;
    const int count = seed % 3 == 0 ? length : random_int(&random, 1, length / 4);

    c->positions = (clift_span){length / 2 - count / 2, length / 2 - count / 2 + count};
    c->width = seed % 2 ? random_int(&random, 2, WIDEST) : 1;
    c->width = CLIFT_MIN(c->width, count);
    const int last = count - c->width;
    float *change = c->change;
    for (int m = 0; m < MUTATIONS; m++) {
        const int position = m < 2 ? m * last : random_int(&random, 0, last);
        c->position[m] = (float)position;
        for (int i = 0; i < c->width; i++) {
            const int old = sequence[c->positions.begin + position + i];
            const int new = m == MUTATIONS - 1 ? old : (old + random_int(&random, 1, 3)) % SYMBOLS;
            for (int s = 0; s < SYMBOLS; s++)
                *change++ = (float)((s == new) - (s == old));
        }
    }
}

static float **predict(const mutation_case *c, int mutation)
{
    const int first = (c->positions.begin + (int)c->position[mutation]) * SYMBOLS;
    const uint8_t *sequence = c->network.inputs[SEQUENCE_PORT];
    float *one_hot = allocate((size_t)c->network.length * SYMBOLS, sizeof *one_hot);
    for (int i = 0; i < c->network.length * SYMBOLS; i++)
        one_hot[i] = i % SYMBOLS == sequence[i / SYMBOLS];
    for (int i = 0; i < c->width * SYMBOLS; i++)
        one_hot[first + i] += c->change[mutation * c->width * SYMBOLS + i];
    return evaluate_graph(&c->network.graph,
                          (const void *[]){one_hot, c->network.inputs[CONTROL_PORT]});
}

/* The target's change over some of its channels, which share a softmax if it has one. */
static double part_change(const clift_target *target, clift_span channels, int width,
                          const float *before, const float *after)
{
    double sum = 0, weights = 0, weighted = 0, count = 0;
    for (int row = target->rows.begin; row < target->rows.end; row++)
        for (int i = row * width + channels.begin; i < row * width + channels.end; i++, count++) {
            const double change = (double)after[i] - before[i], weight = exp((double)before[i]);
            sum += change;
            weights += weight;
            weighted += weight * change;
        }
    return target->kind == CLIFT_TARGET_SUM ? sum : weighted / weights - sum / count;
}

static double target_change(const clift_graph *graph, const clift_target *target, float **before,
                            float **after)
{
    const int width = graph->outputs[target->output].shape.channels;
    const clift_span all = target->channels;
    const int step = target->kind == CLIFT_TARGET_SOFTMAX_BY_CHANNEL ? 1 : all.end - all.begin;
    double change = 0;
    for (int first = all.begin; first < all.end; first += step)
        change += part_change(target, (clift_span){first, first + step}, width,
                              before[target->output], after[target->output]);
    return change;
}

static void run_mutations(clift_device *device, const mutation_case *c, float *effects)
{
    const clift_request request = {
        SEQUENCE_PORT,   (bool[2]){false},          c->network.targets,
        NETWORK_TARGETS, .positions = c->positions, .mutation_width = c->width};
    const void *inputs[] = {c->network.inputs[SEQUENCE_PORT], c->network.inputs[CONTROL_PORT],
                            c->position, c->change};
    const clift_workload workload = {.samples = 1, .references = MUTATIONS};
    clift_graph program;
    clift_executor *executor;
    clift_error err;

    assert_ok(clift_derive_mutagenesis(&c->network.graph, &request, &program, &err), &err);
    assert_ok(clift_executor_open(device, &program, workload, &executor, &err), &err);
    assert_ok(clift_executor_run(executor, 0, (clift_batch_size){1, MUTATIONS},
                                 with_target_weights(&program, &request, inputs, 1), &effects,
                                 &err),
              &err);
    clift_executor_close(executor);
    clift_graph_release(&program);
}

/* Whole outputs, as variant scores take them. */
static void check_variation(clift_device *device, const mutation_case *c, double tolerance)
{
    const clift_graph *network = &c->network.graph;
    const clift_request request = {SEQUENCE_PORT, .positions = c->positions,
                                   .mutation_width = c->width};
    const void *inputs[] = {c->network.inputs[SEQUENCE_PORT], c->network.inputs[CONTROL_PORT],
                            c->position, c->change};
    const clift_workload workload = {.samples = 1, .references = MUTATIONS};
    const int count = network->output_count;
    float **outputs = allocate(2 * (size_t)count, sizeof *outputs);
    clift_graph program;
    clift_executor *executor;
    clift_error err;

    assert_ok(clift_derive_output_changes(network, &request, &program, &err), &err);
    for (int i = 0; i < 2 * count; i++)
        outputs[i] = allocate(MUTATIONS * clift_cells(program.outputs[i].shape), sizeof(float));
    assert_ok(clift_executor_open(device, &program, workload, &executor, &err), &err);
    assert_ok(
        clift_executor_run(executor, 0, (clift_batch_size){1, MUTATIONS}, inputs, outputs, &err),
        &err);
    clift_executor_close(executor);
    clift_graph_release(&program);

    for (int m = 0; m < MUTATIONS; m++) {
        float **after = predict(c, m);
        for (int i = 0; i < count; i++) {
            const size_t cells = clift_cells(network->outputs[i].shape);
            float *changed = outputs[count + i] + m * cells;
            for (size_t cell = 0; cell < cells; cell++)
                changed[cell] += outputs[i][cell];
            assert_below(relative_error(changed, after[i], cells), tolerance,
                         text("the error of output %d after mutation %d", i, m));
        }
    }
}

void check_random_mutations(clift_device *device, int count)
{
    const bool exact = device->precision == CLIFT_PRECISION_EXACT;
    double total = 0;

    for (int seed = 0; seed < count + count / 2; seed++) {
        mutation_case c;
        float effects[MUTATIONS][NETWORK_TARGETS];
        make_random_network(&c.network, seed < count ? NETWORK_LOCAL : NETWORK_MIXED_LOCAL, seed,
                            exact);
        choose_mutations(&c, seed);
        run_mutations(device, &c, effects[0]);
        check_variation(device, &c, exact ? 1e-5 : 1e-2);

        float **before = predict(&c, MUTATIONS - 1);
        for (int m = 0; m < MUTATIONS; m++) {
            float **after = predict(&c, m);
            for (int t = 0; t < NETWORK_TARGETS; t++) {
                const double expected =
                    target_change(&c.network.graph, &c.network.targets[t], before, after);
                const double limit = (exact ? 3e-6 : 1e-2) * (1 + fabs(expected));
                assert_below(fabs(effects[m][t] - expected), limit,
                             text("the error of network %d, mutation %d, target %d, on %s", seed, m,
                                  t, device->name));
                assert_true(m < MUTATIONS - 1 || effects[m][t] == 0);
                total += fabs(expected);
            }
        }
        clift_graph_release(&c.network.graph);
    }
    assert_true(total > 0.1 * count); /* far above what the tolerance would let pass */
}
