/* Predicting attention a few heads at a time saves memory, and changes no result. */
#include "graph/build.h"
#include "graph/plan.h"
#include "support/evaluate.h"
#include "support/testing.h"

enum { WIDTH = 2 };

typedef struct {
    clift_graph graph;
    test_random random;
    int heads, length;
} builder;

static float *floats(builder *b, int count)
{
    float *values = allocate(count, sizeof *values);
    random_floats(&b->random, values, count, 1);
    return values;
}

static clift_value constant(builder *b, int rows, int channels)
{
    return clift_build_constant(&b->graph, (clift_shape){rows, 1, 1, channels},
                                floats(b, rows * channels));
}

static clift_value project(builder *b, clift_value x)
{
    const int heads = b->heads, length = b->length;
    const clift_conv dense = {CLIFT_NO_SLIDE, CLIFT_NO_SLIDE, heads * WIDTH,
                              .weights = floats(b, WIDTH * heads * WIDTH)};
    const clift_strides by_head = {
        .count = 3,
        .axes = {{heads, WIDTH, length * WIDTH}, {length, heads * WIDTH, WIDTH}, {WIDTH, 1, 1}}};
    return clift_build_rearrange(&b->graph, clift_build_conv(&b->graph, x, dense),
                                 (clift_shape){heads * length, 1, 1, WIDTH}, by_head);
}

/* Enformer's scores by distance, which a pad and a reshape shift by one for each query. */
static clift_value add_relative_scores(builder *b, clift_value scores, clift_value queries)
{
    const int heads = b->heads, length = b->length, pairs = length * length;
    const int distances = 2 * length - 1;
    clift_graph *graph = &b->graph;
    clift_value x = clift_build_matmul(graph, queries, constant(b, heads * distances, WIDTH),
                                       (clift_matmul){heads, false, true, 0});
    x = clift_build_pad_axis(graph, x, CLIFT_CHANNELS, (clift_margin){1, 0});
    x = clift_build_reshape_to(graph, x, (clift_shape){heads, 2 * length, 1, length});
    const clift_strides shift = {
        .from = length,
        .count = 3,
        .axes = {{heads, 2 * pairs, pairs}, {length, distances, length}, {length, 1, 1}}};
    x = clift_build_rearrange(graph, x, clift_graph_shape(graph, scores), shift);
    return clift_build_add(graph, scores, x);
}

/* One for each key, one for each pair that the heads share, and one for each head's pairs. */
static clift_value add_biases(builder *b, clift_value scores, clift_value queries)
{
    const int heads = b->heads, length = b->length, pairs = length * length;
    (void)queries;
    clift_graph *graph = &b->graph;
    const clift_strides repeat = {.count = 2, .axes = {{heads, 0, pairs}, {pairs, 1, 1}}};
    const clift_value shared = clift_build_rearrange(graph, constant(b, length, length),
                                                     clift_graph_shape(graph, scores), repeat);
    scores = clift_build_add(graph, clift_build_scale(graph, scores, 0.5f), constant(b, 1, length));
    scores = clift_build_add(graph, scores, shared);
    return clift_build_add(graph, scores, constant(b, heads * length, length));
}

/* It reads the scores twice, once through their sums. */
static clift_value centre(builder *b, clift_value scores, clift_value queries)
{
    (void)queries;
    const clift_shape by_query = {b->heads * b->length, 1, 1, 1};
    const clift_value mean = clift_build_sum(&b->graph, scores, by_query, 1 / (float)b->length);
    return clift_build_multiply(&b->graph, scores, mean);
}

/* @return the arena's size, in heads' scores. */
static double check_attention(int heads, int length,
                              clift_value (*adjust)(builder *, clift_value, clift_value))
{
    builder b = {.random = {1}, heads, length};
    clift_graph *graph = &b.graph, program;
    clift_plan plan;
    clift_error err;

    const clift_value x = clift_build_input(graph, (clift_shape){length, 1, 1, WIDTH});
    const clift_value queries = project(&b, x), keys = project(&b, x), values = project(&b, x);
    clift_value y = clift_build_matmul(graph, queries, keys, (clift_matmul){heads, false, true, 0});
    y = clift_build_softmax(graph, adjust(&b, y, queries), (clift_softmax){CLIFT_CHANNELS, false});
    clift_build_output(graph,
                       clift_build_matmul(graph, y, values, (clift_matmul){.batches = heads}));
    assert_ok(clift_derive_prediction(graph, &(clift_request){.sequence_input = CLIFT_NO_PORT},
                                      &program, &err),
              &err);
    assert_ok(clift_plan_make(&program, &plan, &err), &err);

    const void *inputs[] = {floats(&b, length * WIDTH)};
    assert_memory_equal(evaluate_graph(&program, inputs)[0], evaluate_graph(graph, inputs)[0],
                        heads * length * WIDTH * sizeof(float));
    assert_true(clift_graph_flops(&program) == clift_graph_flops(graph));
    const double size = (double)plan.sample_bytes / length / length / sizeof(float);
    clift_plan_release(&plan);
    clift_graph_release(&program);
    clift_graph_release(graph);
    return size;
}

/* With all heads at once, these would take 30, 18 and 12 at least. */
static void the_arena_holds_one_heads_tensors(void **state)
{
    (void)state;
    assert_below(check_attention(6, 400, add_relative_scores), 7,
                 "the size with relative positions");
    assert_below(check_attention(6, 400, add_biases), 5.5, "the size with biases");
    assert_below(check_attention(6, 400, centre), 3.5, "the size with sums");
}

/* The biases that the heads share take one head's memory, and relative positions keep whole heads.
 */
static void a_very_long_head_is_divided_too(void **state)
{
    (void)state;
    assert_below(check_attention(1, 2052, centre), 1.6, "the size with sums");
    assert_below(check_attention(2, 2052, add_biases), 3.1, "the size with biases");
    assert_below(check_attention(2, 2052, add_relative_scores), 7,
                 "the size with relative positions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_arena_holds_one_heads_tensors),
        cmocka_unit_test(a_very_long_head_is_divided_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
