/* Whole networks at sizes and in batches that the op table does not reach, against the CPU. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "networks.h"
#include "support/conformance.h"
#include "support/evaluate.h"

static void images(clift_device *device)
{
    enum { SIZE = 64, CELLS = SIZE * SIZE * 3, IMAGES = 5 };
    model m;
    make_resnet(&m, SIZE);
    float *pixels = allocate(IMAGES, CELLS * sizeof *pixels);
    random_floats(&m.random, pixels, (size_t)IMAGES * CELLS, 1);

    clift_executor *executor =
        open_executor(device, &m, (clift_workload){.samples = IMAGES, .references = 0});
    const float *logits = run(executor, &m, 0, IMAGES, (const void *[]){pixels}, 0);
    for (int i = 0; i < IMAGES; i++)
        assert_matches_cpu(device, &m, 0, (const void *[]){pixels + i * CELLS}, 0,
                           logits + i * output_cells(&m, 0));
    clift_executor_close(executor);
    release(&m);
}

static void a_batch_of_images_passes_a_resnet(void **state)
{
    (void)state;
    in_both_precisions(images);
}

static void many_references(clift_device *device)
{
    enum { LENGTH = 128, REFERENCES = 100 }; /* more than a queue's pinned memory holds */
    model m;
    make_chrombpnet(&m, LENGTH, 8, 2, REFERENCES);
    const void *inputs[] = {random_bases(&m, LENGTH),
                            random_bases(&m, (size_t)REFERENCES * LENGTH)};
    clift_executor *executor =
        open_executor(device, &m, (clift_workload){.samples = 1, .references = REFERENCES});
    assert_matches_cpu(device, &m, REFERENCES, inputs, SCORES,
                       run(executor, &m, 0, 1, inputs, SCORES));
    clift_executor_close(executor);
    release(&m);
}

static void references_may_outnumber_the_staging_memory(void **state)
{
    (void)state;
    in_both_precisions(many_references);
}

static void repeats(clift_device *device)
{
    enum { LENGTH = 128, SAMPLES = 7 };
    model m;
    make_chrombpnet(&m, LENGTH, 16, 2, 1);
    const size_t bytes = output_cells(&m, SCORES) * sizeof(float);
    const void *inputs[] = {random_bases(&m, (size_t)SAMPLES * LENGTH),
                            random_bases(&m, (size_t)SAMPLES * LENGTH)};
    clift_executor *executor =
        open_executor(device, &m, (clift_workload){.samples = 2100, .references = 1});
    const int queues = clift_executor_schedule(executor).queues;
    assert_int_equal(queues, 3);

    const float *first = run(executor, &m, 0, SAMPLES, inputs, SCORES);
    assert_matches_cpu(device, &m, 1, inputs, SCORES, first);
    for (int queue = 0; queue < queues; queue++) {
        const int samples = SAMPLES - 3 * queue;
        assert_memory_equal(run(executor, &m, queue, samples, inputs, SCORES), first,
                            samples * bytes);
    }
    clift_executor_close(executor);
    release(&m);
}

static void results_repeat_on_any_queue_and_in_a_short_batch(void **state)
{
    (void)state;
    in_both_precisions(repeats);
}

/* Each queue holds all its memory once it is open. */
static void the_largest_chrombpnet_fits(void **state)
{
    (void)state;
    enum { LENGTH = 2114 };
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    model m;
    make_chrombpnet(&m, LENGTH, 512, 8, 1);
    clift_executor *executor =
        open_executor(device, &m, (clift_workload){.samples = 100000, .references = 1});
    assert_int_in_range(clift_executor_schedule(executor).batch.samples, 4, 16);
    if (gpu_is_real()) {
        const void *inputs[] = {random_bases(&m, LENGTH), random_bases(&m, LENGTH)};
        assert_matches_cpu(device, &m, 1, inputs, SCORES, run(executor, &m, 0, 1, inputs, SCORES));
    }
    clift_executor_close(executor);
    release(&m);
    clift_device_close(device);
}

static clift_status try_schedule(clift_device *device, const model *m, clift_workload workload,
                                 int mib, clift_schedule *schedule, clift_error *err)
{
    clift_executor *executor;
    setenv("CLIFT_SIM_MEMORY", text("%d", mib), 1);
    const clift_status status = clift_executor_open(device, &m->program, workload, &executor, err);
    unsetenv("CLIFT_SIM_MEMORY");
    if (!status)
        *schedule = clift_executor_schedule(executor);
    clift_executor_close(executor);
    return status;
}

static clift_schedule schedule_with(clift_device *device, const model *m, size_t samples, int mib)
{
    const clift_workload workload = {.samples = samples, .references = 20};
    clift_schedule schedule = {0};
    clift_error err;
    assert_ok(try_schedule(device, m, workload, mib, &schedule, &err), &err);
    return schedule;
}

static void batches_follow_memory_and_the_job(void **state)
{
    (void)state;
    if (gpu_is_real())
        skip();
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    model m;
    make_chrombpnet(&m, 2114, 64, 8, 20);

    const clift_schedule ample = schedule_with(device, &m, 100000, 80000);
    const clift_schedule tight = schedule_with(device, &m, 100000, 1000);
    const clift_schedule least = schedule_with(device, &m, 100000, 200);
    const clift_schedule small = schedule_with(device, &m, 5, 80000);
    assert_true(ample.queues == 3 && ample.batch.samples >= 64);
    assert_true(tight.queues == 3 && tight.batch.samples > 1 && tight.batch.samples < 32);
    assert_true(least.queues == 1 && least.batch.samples >= 1);
    assert_true(small.queues == 1 && small.batch.samples == 5);
    release(&m);
    clift_device_close(device);
}

static void mutations_run_many_to_a_launch(void **state)
{
    (void)state;
    enum { MUTATIONS = 1600 };
    if (gpu_is_real())
        skip();
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    clift_schedule alone = {0}, tight = {0}, many = {0};
    clift_error err;
    model m;
    make_chrombpnet(&m, 2114, 64, 8, 20);
    assert_int_equal(schedule_with(device, &m, 1, 80000).batch.references, 1);

    clift_graph_release(&m.program);
    m.request.positions = (clift_span){857, 857 + MUTATIONS / 4};
    assert_ok(clift_derive_mutagenesis(&m.network, &m.request, &m.program, &err), &err);
    const clift_workload one = {1, .references = MUTATIONS},
                         job = {100000, .references = MUTATIONS};
    assert_ok(try_schedule(device, &m, one, 80000, &alone, &err), &err);
    assert_ok(try_schedule(device, &m, one, 200, &tight, &err), &err);
    assert_ok(try_schedule(device, &m, job, 80000, &many, &err), &err);
    assert_int_in_range(alone.batch.references, 100, MUTATIONS);
    assert_int_in_range(tight.batch.references, 1, alone.batch.references / 2);
    assert_true(many.batch.samples * many.batch.references >= 64);
    release(&m);
    clift_device_close(device);
}

static void a_given_batch_is_kept_or_refused(void **state)
{
    (void)state;
    static const struct {
        size_t samples;
        int batch, mib, queues; /* no queues for a refusal */
    } cases[] = {{100000, 37, 80000, 3},    {3, 37, 80000, 1},     {40, 37, 80000, 2},
                 {100000, 300, 80000, 3},   {100000, 37, 1000, 1}, {100000, 37, 500, 0},
                 {100000, 70000, 80000, 0}, {100000, -1, 80000, 0}};
    if (gpu_is_real())
        skip();
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    model m;
    make_chrombpnet(&m, 2114, 64, 8, 20);
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const clift_workload workload = {cases[i].samples, 20, .batch = cases[i].batch};
        clift_schedule schedule = {0};
        clift_error err;
        if (try_schedule(device, &m, workload, cases[i].mib, &schedule, &err))
            assert_contains(err.message, text("batches of %d samples", cases[i].batch));
        else
            assert_int_equal(schedule.batch.samples, cases[i].batch);
        assert_int_equal(schedule.queues, cases[i].queues);
    }
    release(&m);
    clift_device_close(device);
}

static void tables_count_towards_memory(void **state)
{
    (void)state;
    enum { ENTRIES = 1 << 14, CHANNELS = 1 << 10 }; /* 64 MiB, beside a queue's 128 */
    if (gpu_is_real())
        skip();
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    clift_schedule schedule;
    clift_error err;
    model m = {0};
    const clift_value indices = clift_build_input(&m.program, (clift_shape){8, 1, 1, 1});
    const float *table = clift_graph_floats(&m.program, (size_t)ENTRIES * CHANNELS);
    clift_build_output(&m.program,
                       clift_build_embedding(&m.program, indices, table, ENTRIES, CHANNELS));

    assert_int_equal(try_schedule(device, &m, (clift_workload){.samples = 1}, 160, &schedule, &err),
                     CLIFT_EDEVICE);
    assert_contains(err.message, "193 MiB are needed");
    release(&m);
    clift_device_close(device);
}

/* As an engine opens them: the first chooses, and the others must follow. */
static void folds_share_memory(void **state)
{
    (void)state;
    enum { FOLDS = 5, MIB = 4000 };
    if (gpu_is_real())
        skip();
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    clift_executor *folds[FOLDS];
    model m;
    make_chrombpnet(&m, 2114, 64, 8, 20);
    const int alone = schedule_with(device, &m, 100000, MIB).batch.samples;

    setenv("CLIFT_SIM_MEMORY", text("%d", MIB), 1);
    for (int fold = 0, batch = 0; fold < FOLDS; fold++) {
        folds[fold] = open_executor(
            device, &m, (clift_workload){100000, 20, batch, .others = FOLDS - 1 - fold});
        const clift_schedule schedule = clift_executor_schedule(folds[fold]);
        batch = schedule.batch.samples;
        assert_int_equal(schedule.queues, 3);
        assert_int_in_range(batch, 2, alone / FOLDS);
    }
    unsetenv("CLIFT_SIM_MEMORY");
    for (int fold = 0; fold < FOLDS; fold++)
        clift_executor_close(folds[fold]);
    release(&m);
    clift_device_close(device);
}

/* The relative difference that `fast` makes to the scores. */
static double cost_of_fast(int filters)
{
    enum { LENGTH = 128 };
    const float *scores[2];
    model m;
    make_chrombpnet(&m, LENGTH, filters, 2, 1);
    const void *inputs[] = {random_bases(&m, LENGTH), random_bases(&m, LENGTH)};
    for (clift_precision p = CLIFT_PRECISION_EXACT; p <= CLIFT_PRECISION_FAST; p++) {
        clift_device *device = open_gpu(p);
        clift_executor *executor = open_executor(device, &m, (clift_workload){1, .references = 1});
        scores[p] = run(executor, &m, 0, 1, inputs, SCORES);
        clift_executor_close(executor);
        clift_device_close(device);
    }
    const double difference = relative_error(scores[1], scores[0], output_cells(&m, SCORES));
    release(&m);
    return difference;
}

static void fast_rounds_only_in_wide_layers(void **state)
{
    (void)state;
    assert_below(cost_of_fast(8), 0, "the change in a narrow network");
    assert_true(cost_of_fast(64) > 1e-5);
}

static void a_wide_layer_needs_only_the_lean_kernel(void **state)
{
    (void)state;
    enum { ROWS = 40, CHANNELS = 16 };
    clift_device *device = open_gpu_forcing("split", CLIFT_PRECISION_EXACT);
    model m = {.random = {4}};
    const clift_value x = clift_build_input(&m.network, (clift_shape){ROWS, 1, 1, CHANNELS});
    const clift_value y = relu(&m, conv_1d(&m, x, 3, 2, CHANNELS));
    const clift_value cropped = clift_build_pad(&m.network, x, (clift_padding){.rows = {-2, -2}});
    clift_build_output(&m.network, clift_build_add(&m.network, y, cropped));
    float in[ROWS * CHANNELS];
    random_floats(&m.random, in, CLIFT_COUNT(in), 1);

    setenv("CLIFT_SIM_FAIL", "cuLaunchKernel:general 1 0", 1);
    check_program(device, &m.network, (void *[]){in}, (clift_workload){.samples = 1}, 1e-5,
                  "a layer");
    unsetenv("CLIFT_SIM_FAIL");
    release(&m);
    clift_device_close(device);
}

/* The executor launches whole steps, so this goes to the back end itself. */
static void a_launch_writes_only_its_rows(void **state)
{
    (void)state;
    enum { ROWS = 40, CHANNELS = 8, CELLS = ROWS * CHANNELS };
    clift_device *device = open_gpu(CLIFT_PRECISION_EXACT);
    const clift_backend *backend = device->backend;
    model m = {.random = {3}};
    const clift_value x = clift_build_input(&m.network, (clift_shape){ROWS, 1, 1, CHANNELS});
    const clift_value y = relu(&m, conv(&m, x, slide(3, 1, 2, 2, 2), CLIFT_NO_SLIDE, CHANNELS));
    clift_build_output(&m.network, y);

    const clift_schedule schedule = {1, {1, 1}, 1};
    const clift_span some = {11, 23}, spans[] = {{0, ROWS}, {0, ROWS}, some};
    float in[2][CELLS], out[3][CELLS];
    clift_plan plan;
    clift_kernels *kernels;
    clift_queue *queue;
    clift_error err;
    random_floats(&m.random, in[0], CELLS, 1);
    random_floats(&m.random, in[1], CELLS, 1);
    assert_ok(clift_plan_make(&m.network, &plan, &err), &err);
    assert_ok(backend->prepare(device, &plan, schedule, &kernels, &err), &err);
    assert_ok(backend->open_queue(kernels, &queue, &err), &err);
    for (int turn = 0; turn < 3; turn++) {
        const clift_launch launch = {0, spans[turn], schedule.batch, true};
        assert_ok(backend->upload(queue, clift_arena_offset(&plan, schedule.batch, x), in[turn % 2],
                                  sizeof *in, &err),
                  &err);
        assert_ok(backend->launch(queue, &launch, &err), &err);
        assert_ok(backend->download(queue, clift_arena_offset(&plan, schedule.batch, y), out[turn],
                                    sizeof *out, &err),
                  &err);
    }
    assert_ok(backend->wait(queue, &err), &err);

    for (int row = 0; row < ROWS; row++) {
        const float *expected = out[row >= some.begin && row < some.end ? 0 : 1];
        assert_memory_equal(out[2] + row * CHANNELS, expected + row * CHANNELS,
                            sizeof(float[CHANNELS]));
    }
    assert_memory_not_equal(out[0], out[1], sizeof *out);
    backend->close_queue(queue);
    backend->free_kernels(kernels);
    clift_plan_release(&plan);
    release(&m);
    clift_device_close(device);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_of_images_passes_a_resnet),
        cmocka_unit_test(references_may_outnumber_the_staging_memory),
        cmocka_unit_test(results_repeat_on_any_queue_and_in_a_short_batch),
        cmocka_unit_test(the_largest_chrombpnet_fits),
        cmocka_unit_test(batches_follow_memory_and_the_job),
        cmocka_unit_test(mutations_run_many_to_a_launch),
        cmocka_unit_test(a_given_batch_is_kept_or_refused),
        cmocka_unit_test(tables_count_towards_memory),
        cmocka_unit_test(folds_share_memory),
        cmocka_unit_test(fast_rounds_only_in_wide_layers),
        cmocka_unit_test(a_wide_layer_needs_only_the_lean_kernel),
        cmocka_unit_test(a_launch_writes_only_its_rows),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
