/* An input that nobody supplied is an error at every entry point, but null controls are zeros. */
#include "clift.h"
#include "toy.h"

static clift_device *cpu;
static clift_error err;

static clift_model *load(const char *path)
{
    clift_model *model;
    assert_ok(clift_model_load(path, NULL, &model, &err), &err);
    return model;
}

/* y = x - z, for two sequences of two bases. */
static clift_model *load_two_inputs(void)
{
    const char *layers = JOIN(toy_input("x", "2, 4"), toy_input("z", "2, 4"),
                              toy_layer("Subtract", "y", "", "[['x', 0, 0, {}], ['z', 0, 0, {}]]"));
    const char *graph = toy_graph(layers, "[['x', 0, 0], ['z', 0, 0]]", "[['y', 0, 0]]");
    return load(toy_write(
        (toy_file){.config = text("{'class_name': 'Functional', 'config': {%s}}", graph)}));
}

static void assert_lacks_z(clift_status status)
{
    assert_int_equal(status, CLIFT_EINVAL);
    assert_contains(err.message, " z");
}

static void arrays_cannot_leave_out_an_input(void **state)
{
    clift_model *model = load_two_inputs();
    const uint8_t bases[] = {0, 1};
    const clift_arrays arrays = {.rows = 1, .bases = bases};
    const clift_input_binding bound[] = {{"x", bases, sizeof bases}, {0}};
    clift_engine *engine;
    clift_mutator *mutator;
    (void)state;

    for (int explains = 0; explains <= 1; explains++) {
        assert_ok(
            clift_engine_open(model, cpu, explains ? &CLIFT_SHAP_DEFAULTS : NULL, 1, &engine, &err),
            &err);
        assert_lacks_z(clift_engine_run(engine, &arrays, &err));
        assert_lacks_z(clift_engine_run_ports(engine, 1, bound, NULL, &err));
        clift_engine_close(engine);
    }
    assert_ok(clift_mutator_open(model, cpu, &(clift_ism_options){0}, 1, &mutator, &err), &err);
    assert_lacks_z(clift_mutator_run(mutator, &arrays, &err));
    clift_mutator_close(mutator);
    clift_model_free(model);
}

static void jobs_cannot_leave_out_an_input(void **state)
{
    clift_model *model = load_two_inputs();
    const clift_job job = {.model = model,
                           .device = cpu,
                           .fasta = write_scratch_text("a.fa", ">a\nAC\n"),
                           .output = scratch_path("out")};
    (void)state;
    assert_int_equal(clift_predict_job(&job, &(clift_predict_job_options){0}, &err), CLIFT_EINVAL);
    assert_contains(err.message, "`no_control`");
    assert_false(file_exists(job.output));
    clift_model_free(model);
}

static void null_controls_are_zeros(void **state)
{
    clift_model *model = load(fixture_path("models/bpnet.h5"));
    const clift_model_info *info = clift_model_describe(model);
    const size_t size = info->outputs[0].size;
    const float *zeros =
        allocate((size_t)info->control_length * info->control_channels, sizeof(float));
    float *implied[2] = {allocate(size, sizeof(float))},
          *given[2] = {allocate(size, sizeof(float))};
    clift_arrays arrays = {
        .rows = 1, .bases = allocate(info->sequence_length, 1), .outputs = implied};
    clift_engine *engine;
    (void)state;

    assert_ok(clift_engine_open(model, cpu, NULL, 1, &engine, &err), &err);
    assert_ok(clift_engine_run(engine, &arrays, &err), &err);
    arrays.control_profile = arrays.control_counts = zeros;
    arrays.outputs = given;
    assert_ok(clift_engine_run(engine, &arrays, &err), &err);
    assert_true(**given != 0);
    assert_memory_equal(*implied, *given, size * sizeof(float));
    clift_engine_close(engine);
    clift_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_cannot_leave_out_an_input),
        cmocka_unit_test(jobs_cannot_leave_out_an_input),
        cmocka_unit_test(null_controls_are_zeros),
    };
    assert_ok(clift_device_open(&(clift_device_options){.name = "cpu"}, &cpu, &err), &err);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    clift_device_close(cpu);
    return failures;
}
