/* Engines whose arrays are bound by name, and heads in any number. */
#include <math.h>
#include <string.h>

#include "clift.h"
#include "engine/engine.h"
#include "support/testing.h"

/* Those of the fixture bpnet.h5. */
enum {
    LENGTH = 200,
    POSITIONS = 120,
    STRANDS = 2,
    LOGITS = POSITIONS * STRANDS,
    SCORES = LENGTH * 4
};
enum { SAMPLES = 3, SHUFFLES = 2, WINDOW = 6 };

static clift_model *model;
static clift_device *cpu;
static clift_error err;
static uint8_t bases[SAMPLES][LENGTH];
static float control_profile[SAMPLES][LOGITS], control_counts[SAMPLES][STRANDS];

#define BIND(name, array)              \
    {                                  \
        (name), (array), sizeof(array) \
    }
#define MODEL_INPUTS                                                        \
    BIND("sequence", bases), BIND("profile_bias_input_0", control_profile), \
        BIND("counts_bias_input_0", control_counts)
#define END           \
    {                 \
        NULL, NULL, 0 \
    }

static int set_up(void **state)
{
    (void)state;
    test_random random = {3};
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int i = 0; i < LENGTH; i++)
            bases[sample][i] = random_int(&random, 0, 3);
        random_floats(&random, control_profile[sample], LOGITS, 1);
        random_floats(&random, control_counts[sample], STRANDS, 1);
    }
    assert_ok(clift_model_load(fixture_path("models/bpnet.h5"), NULL, &model, &err), &err);
    assert_ok(clift_device_open(&(clift_device_options){"cpu", .threads = 2}, &cpu, &err), &err);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    clift_device_close(cpu);
    clift_model_free(model);
    return 0;
}

static clift_engine *create(clift_engine_options options)
{
    clift_engine *engine;
    options.size = sizeof options;
    options.samples = SAMPLES;
    options.shuffles = SHUFFLES;
    options.window = WINDOW;
    assert_ok(clift_engine_create(model, cpu, &options, &engine, &err), &err);
    return engine;
}

static size_t score_count(const clift_engine *engine)
{
    return (size_t)SAMPLES * 4 * clift_engine_scored_length(engine);
}

/* @return the scores of every head. Closes the engine. */
static float **score(clift_engine *engine, const float *weights, size_t weight_bytes)
{
    const int heads = clift_engine_head_count(engine);
    const clift_input_binding inputs[] = {
        MODEL_INPUTS, {weights ? "clift/weights" : NULL, weights, weight_bytes}, END};
    clift_output_binding *outputs = allocate(heads + 1, sizeof *outputs);
    float **scores = allocate(heads, sizeof *scores);

    for (int head = 0; head < heads; head++) {
        scores[head] = allocate(score_count(engine), sizeof(float));
        outputs[head] =
            (clift_output_binding){text("clift/scores/%s", clift_engine_head_name(engine, head)),
                                   scores[head], score_count(engine) * sizeof(float)};
    }
    assert_ok(clift_engine_run_ports(engine, SAMPLES, inputs, outputs, &err), &err);
    clift_engine_close(engine);
    return scores;
}

static void ports_are_listed(void **state)
{
    (void)state;
    clift_engine *engine =
        create((clift_engine_options){.method = CLIFT_METHOD_DEEPSHAP,
                                      .outputs = (const char *[]){"logcounts_predictions", NULL},
                                      .heads = "counts",
                                      .weighted_output = "profile_predictions",
                                      .weighted_heads = 1});
    const char *listed = "";
    const clift_port_info *port;

    for (int i = 0; (port = clift_engine_input(engine, i)); i++)
        listed = text("%s<%s %zu ", listed, port->name, port->bytes);
    for (int i = 0; (port = clift_engine_output(engine, i)); i++)
        listed = text("%s>%s %zu ", listed, port->name, port->bytes);
    assert_string_equal(listed, "<sequence 200 <profile_bias_input_0 960 <counts_bias_input_0 8 "
                                "<clift/references 400 <clift/weights 960 "
                                ">logcounts_predictions 4 >clift/scores/counts 3200 "
                                ">clift/scores/weighted:0 3200 >clift/sum_errors 16 ");
    assert_int_equal(clift_engine_input(engine, 0)->type, CLIFT_ONE_HOT_INDEX);
    clift_engine_close(engine);
}

/* The other strand of a minus-strand region is its forward strand. */
static void windows_fill_the_inputs_on_either_strand(void **state)
{
    (void)state;
    const clift_control tracks[] = {{.path = fixture_path("genome/control_plus.bw")},
                                    {.path = fixture_path("genome/control_minus.bw")}};
    const clift_job job = {
        .model = model,
        .genome = fixture_path("genome/genome.fa"),
        .regions = write_scratch_text("x.bed", "chr1\t1100\t1300\ta\t0\t+\nchr1\t0\t9\tb\t0\t+\n"
                                               "chr1\t1100\t1300\tc\t0\t-\n"),
        .controls = tracks,
        .control_count = STRANDS};
    uint8_t codes[2][2][LENGTH];
    float profiles[2][2][LOGITS], counts[2][2][STRANDS];
    clift_windows *windows;
    clift_window_info info;

    assert_ok(clift_windows_open(
                  &job, &(clift_windows_options){sizeof(clift_windows_options), .stranded = true},
                  &windows, &err),
              &err);
    assert_int_equal(clift_windows_count(windows), 2);
    clift_windows_describe(windows, 1, &info);
    assert_true(info.start == 1100 && info.row == 2 && info.is_reversed);
    for (int other = 0; other < 2; other++)
        assert_ok(clift_windows_read(windows, other,
                                     (void *[]){codes[other], profiles[other], counts[other]},
                                     &err),
                  &err);
    assert_memory_not_equal(profiles[0][0], profiles[0][1], sizeof profiles[0][0]);
    assert_memory_equal(codes[0][0], codes[1][1], sizeof codes[0][0]);
    assert_memory_equal(profiles[0][0], profiles[1][1], sizeof profiles[0][0]);
    assert_memory_equal(counts[0][0], counts[1][1], sizeof counts[0][0]);
    clift_windows_close(windows);
}

static void a_window_cannot_be_shifted_off_the_input(void **state)
{
    (void)state;
    const clift_engine_options options = {.size = sizeof options,
                                          .method = CLIFT_METHOD_MUTAGENESIS,
                                          .window = WINDOW,
                                          .window_shift = 98};
    clift_engine *engine;
    assert_int_equal(clift_engine_create(model, cpu, &options, &engine, &err), CLIFT_EINVAL);
    assert_contains(err.message, "must be -97 to 97, not 98");
}

static void named_arrays_give_what_the_fixed_ones_do(void **state)
{
    (void)state;
    static float logits[2][SAMPLES][LOGITS], scores[2][SAMPLES][SCORES];
    static double errors[2][SAMPLES][2];
    static const uint8_t references[SAMPLES][SHUFFLES][LENGTH] = {{{1, 2}}, {{3}, {2}}};
    clift_engine *engine = create((clift_engine_options){.method = CLIFT_METHOD_DEEPSHAP});
    const clift_arrays arrays = {SAMPLES,
                                 NULL,
                                 bases[0],
                                 control_profile[0],
                                 control_counts[0],
                                 references[0][0],
                                 (float *[]){logits[0][0], NULL},
                                 (float *[]){NULL, scores[0][0]},
                                 errors[0][0]};
    const clift_input_binding inputs[] = {BIND("clift/references", references), MODEL_INPUTS, END};
    const clift_output_binding outputs[] = {BIND("clift/sum_errors", errors[1]),
                                            BIND("profile_predictions", logits[1]),
                                            BIND("clift/scores/profile", scores[1]), END};

    assert_ok(clift_engine_run(engine, &arrays, &err), &err);
    assert_ok(clift_engine_run_ports(engine, SAMPLES, inputs, outputs, &err), &err);
    assert_true(logits[1][2][5] != 0 && scores[1][2][401] != 0);
    assert_memory_equal(logits[0], logits[1], sizeof logits[0]);
    assert_memory_equal(scores[0], scores[1], sizeof scores[0]);
    assert_memory_equal(errors[0], errors[1], sizeof errors[0]);
    clift_engine_close(engine);
}

static void wrong_bindings_are_refused(void **state)
{
    (void)state;
    const struct {
        clift_input_binding inputs[5];
        const char *message;
    } cases[] = {
        {{BIND("sequence", bases)}, "no array is bound to the input profile_bias_input_0"},
        {{MODEL_INPUTS, BIND("sequence", bases)}, "sequence is bound twice"},
        {{MODEL_INPUTS, BIND("clift/references", bases)}, "no input \"clift/references\""},
        {{BIND("sequence", bases[0])}, "200 bytes for each of 3 samples, but its array has 200"},
        {{{"sequence", NULL, sizeof bases}}, "but its array has 0"},
    };
    clift_engine *engine = create((clift_engine_options){0});
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        assert_int_equal(clift_engine_run_ports(engine, SAMPLES, cases[i].inputs, NULL, &err),
                         CLIFT_EINVAL);
        assert_contains(err.message, cases[i].message);
    }
    clift_engine_close(engine);
}

static void options_of_any_release_are_read(void **state)
{
    (void)state;
    struct {
        clift_engine_options known;
        size_t later;
    } options = {{.size = offsetof(clift_engine_options, outputs),
                  .heads = "unread",
                  .outputs = (const char *[]){"unread", NULL}},
                 0};
    clift_engine *engine;

    assert_ok(clift_engine_create(model, cpu, &options.known, &engine, &err), &err);
    clift_engine_close(engine);
    options.known = (clift_engine_options){.size = sizeof options};
    assert_ok(clift_engine_create(model, cpu, &options.known, &engine, &err), &err);
    clift_engine_close(engine);
    options.later = 1;
    assert_int_equal(clift_engine_create(model, cpu, &options.known, &engine, &err), CLIFT_EINVAL);
    assert_contains(err.message, "only a later clift");
    assert_int_equal(clift_engine_create(model, cpu, &(clift_engine_options){0}, &engine, &err),
                     CLIFT_EINVAL);
    assert_contains(err.message, "`size`");
}

/* 241 heads make 16 groups, of which the last is short, and mix two outputs in one slot. */
static void a_head_is_the_same_among_hundreds(void **state)
{
    (void)state;
    static const int some[] = {0, 15, 16, 127, LOGITS - 1};
    for (clift_method method = CLIFT_METHOD_DEEPSHAP; method <= CLIFT_METHOD_MUTAGENESIS;
         method++) {
        const size_t count =
            (size_t)SAMPLES * 4 * (method == CLIFT_METHOD_DEEPSHAP ? LENGTH : WINDOW);
        float **all = score(create((clift_engine_options){.method = method,
                                                          .heads = "profile_predictions,profile"}),
                            NULL, 0);
        for (size_t i = 0; i <= CLIFT_COUNT(some); i++) {
            const int head = i < CLIFT_COUNT(some) ? some[i] : LOGITS;
            const char *name = head < LOGITS ? text("profile_predictions:%d", head) : "profile";
            float **alone =
                score(create((clift_engine_options){.method = method, .heads = name}), NULL, 0);
            assert_below(largest_error(all[head], alone[0], count), 1e-6, name);
            assert_true(head != 127 || largest_error(all[head - 1], alone[0], count) > 1e-4);
        }
    }
}

/* Each sample has its own weights, and there are two groups of them. */
static void a_weighted_head_is_the_weighted_sum_of_single_values(void **state)
{
    (void)state;
    enum { HEADS = 17 };
    static float weights[SAMPLES][HEADS][LOGITS];
    static const struct {
        clift_method method;
        bool full;
    } cases[] = {{CLIFT_METHOD_DEEPSHAP, false},
                 {CLIFT_METHOD_MUTAGENESIS, false},
                 {CLIFT_METHOD_MUTAGENESIS, true}};
    random_floats(&(test_random){7}, weights[0][0], SAMPLES * HEADS * LOGITS, 1);

    for (size_t c = 0; c < CLIFT_COUNT(cases); c++) {
        const clift_method method = cases[c].method;
        const size_t cells = 4 * (size_t)(method == CLIFT_METHOD_DEEPSHAP ? LENGTH : WINDOW);
        float **single =
            score(create((clift_engine_options){.method = method, .heads = "profile_predictions"}),
                  NULL, 0);
        float **weighted =
            score(create((clift_engine_options){.method = method,
                                                .full = cases[c].full,
                                                .weighted_output = "profile_predictions",
                                                .weighted_heads = HEADS}),
                  weights[0][0], sizeof weights);
        for (int head = 0; head < HEADS; head++) {
            float *expected = allocate(SAMPLES * cells, sizeof *expected);
            for (size_t i = 0; i < SAMPLES * cells; i++)
                for (int value = 0; value < LOGITS; value++)
                    expected[i] += weights[i / cells][head][value] * single[value][i];
            assert_below(relative_error(weighted[head], expected, SAMPLES * cells), 1e-4,
                         text("case %zu, head %d", c, head));
        }
    }
}

static clift_status schedule_one_queue(clift_device *device, const clift_plan *plan,
                                       clift_workload workload, clift_schedule *schedule,
                                       clift_error *error)
{
    (void)device, (void)plan, (void)workload, (void)error;
    *schedule = (clift_schedule){.queues = 1, .batch = {1, 1}, .workers = SAMPLES};
    return CLIFT_OK;
}

static void weights_have_the_files_order_of_axes(void **state)
{
    (void)state;
    enum { BASES = 96, WIDTH = 92, CHOSEN = WIDTH + 45 }; /* its output is (2, WIDTH) */
    static float weights[2 * WIDTH] = {[CHOSEN] = 1}, by_index[BASES * 4], by_weights[BASES * 4];
    const clift_engine_options options = {.size = sizeof options,
                                          .method = CLIFT_METHOD_DEEPSHAP,
                                          .shuffles = 1,
                                          .heads = text("y:%d", CHOSEN),
                                          .weighted_output = "y",
                                          .weighted_heads = 1};
    const clift_input_binding inputs[] = {
        {"sequence", bases, BASES}, BIND("clift/weights", weights), END};
    const clift_output_binding outputs[] = {BIND(text("clift/scores/y:%d", CHOSEN), by_index),
                                            BIND("clift/scores/weighted:0", by_weights), END};
    clift_model *unet;
    clift_engine *engine;

    assert_ok(
        clift_model_load(fixture_path("../onnx/exports/unet.legacy-11-2.onnx"), NULL, &unet, &err),
        &err);
    assert_ok(clift_engine_create(unet, cpu, &options, &engine, &err), &err);
    assert_true(clift_engine_output(engine, 0)->channels_first);
    assert_ok(clift_engine_run_ports(engine, 1, inputs, outputs, &err), &err);
    assert_true(by_index[BASES / 2 * 4] != 0);
    for (int i = 0; i < BASES * 4; i++)
        assert_true(fabsf(by_index[i] - by_weights[i]) <= 1e-6f);
    clift_engine_close(engine);
    clift_model_free(unet);
}

static void workers_take_turns_on_a_queue(void **state)
{
    (void)state;
    const clift_engine_options options = {.method = CLIFT_METHOD_DEEPSHAP};
    float **expected = score(create(options), NULL, 0);
    const clift_backend *real = cpu->backend;
    clift_backend narrow = *real;

    narrow.schedule = schedule_one_queue;
    cpu->backend = &narrow;
    clift_engine *engine = create(options);
    assert_int_equal(engine->workers, SAMPLES);
    float **actual = score(engine, NULL, 0);
    cpu->backend = real;
    assert_memory_equal(actual[1], expected[1], sizeof(float) * SAMPLES * SCORES);
}

static clift_status schedule_large_batches(clift_device *device, const clift_plan *plan,
                                           clift_workload workload, clift_schedule *schedule,
                                           clift_error *error)
{
    (void)device, (void)plan, (void)error;
    *schedule = (clift_schedule){.queues = 3, .batch = {5, 1}, .workers = (int)workload.samples};
    return CLIFT_OK;
}

static void an_engine_asks_for_a_batch_for_each_queue_in_use(void **state)
{
    (void)state;
    const clift_backend *real = cpu->backend;
    clift_backend batched = *real;

    batched.schedule = schedule_large_batches;
    cpu->backend = &batched;
    for (size_t workers = 2; workers <= 4; workers++) {
        clift_engine *engine;
        assert_ok(clift_engine_open(model, cpu, NULL, workers, &engine, &err), &err);
        assert_int_equal(clift_engine_batch_rows(engine), workers == 2 ? 10 : 15);
        clift_engine_close(engine);
    }
    cpu->backend = real;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_are_listed),
        cmocka_unit_test(windows_fill_the_inputs_on_either_strand),
        cmocka_unit_test(a_window_cannot_be_shifted_off_the_input),
        cmocka_unit_test(named_arrays_give_what_the_fixed_ones_do),
        cmocka_unit_test(wrong_bindings_are_refused),
        cmocka_unit_test(options_of_any_release_are_read),
        cmocka_unit_test(a_head_is_the_same_among_hundreds),
        cmocka_unit_test(a_weighted_head_is_the_weighted_sum_of_single_values),
        cmocka_unit_test(weights_have_the_files_order_of_axes),
        cmocka_unit_test(workers_take_turns_on_a_queue),
        cmocka_unit_test(an_engine_asks_for_a_batch_for_each_queue_in_use),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
