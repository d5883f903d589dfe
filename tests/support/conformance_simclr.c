#include "support/conformance_simclr.h"
#include "clift/engine.h"

#include "graph/backend.h"
#include "support/h5.h"

static const char *const OUTPUTS[] = {"hidden", "projection", "logits"};

typedef struct {
    const char *checkpoint, *expected_suffix;
    clift_model_options options;
} simclr_case;

static void compare(const clift_model_info *info, const clift_arrays *arrays, const char *expected,
                    double tolerance)
{
    int output = 0;
    for (size_t i = 0; i < CLIFT_COUNT(OUTPUTS); i++) {
        if (!h5_has(expected, OUTPUTS[i]))
            continue;
        const h5_array theirs = h5_floats(expected, OUTPUTS[i]);
        const size_t size = theirs.row_count;
        assert_true(output < info->output_count);
        assert_string_equal(info->outputs[output].name, OUTPUTS[i]);
        assert_int_equal(info->outputs[output].size, size);
        for (size_t row = 0; row < arrays->rows; row++)
            assert_below(relative_error(arrays->outputs[output] + row * size,
                                        theirs.floats + row * size, size),
                         tolerance,
                         text("%s: the error of %s, row %zu", expected, OUTPUTS[i], row));
        output++;
    }
    assert_int_equal(output, info->output_count);
}

static void check_case(clift_device *device, const char *folder, const simclr_case *test,
                       size_t rows)
{
    const char *path = text("%s/ckpt-%s", folder, test->checkpoint);
    const char *expected =
        text("%s/expected-ckpt-%s%s.h5", folder, test->checkpoint, test->expected_suffix);
    const h5_array input = h5_floats(expected, "input");
    clift_model *model;
    clift_engine *engine;
    clift_error err;

    assert_ok(clift_model_load(path, &test->options, &model, &err), &err);
    const clift_model_info *info = clift_model_describe(model);
    assert_int_equal(info->inputs[0].size, input.row_count);

    float **outputs = allocate(info->output_count, sizeof *outputs);
    const clift_arrays arrays = {
        .rows = CLIFT_MIN(rows, input.dims[0]), .images = input.floats, .outputs = outputs};
    for (int o = 0; o < info->output_count; o++)
        outputs[o] = allocate(arrays.rows * info->outputs[o].size, sizeof(float));
    assert_ok(clift_engine_open(model, device, NULL, arrays.rows, &engine, &err), &err);
    assert_ok(clift_engine_run(engine, &arrays, &err), &err);

    compare(info, &arrays, expected, device->precision == CLIFT_PRECISION_EXACT ? 1e-4 : 2e-2);
    clift_engine_close(engine);
    clift_model_free(model);
}

void check_simclr_fixtures(clift_device *device, size_t rows)
{
    static const simclr_case cases[] = {
        {"tf1-r18", "", {0}},   {"tf1-pretrain", "", {0}},
        {"tf1-sk-se", "", {0}}, {"tf1-linear", "", {.image_size = 34}},
        {"tf2-sk-se", "", {0}}, {"tf2-basic", "", {.image_size = 18}},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        check_case(device, fixture_path("simclr"), &cases[i], rows);
}

void check_simclr_references(clift_device *device, size_t rows)
{
    static const simclr_case cases[] = {
        {"r18-pretrain", "", {0}},
        {"r18-cifar", "", {0}},
        {"r50", "", {.image_size = 96}},
        {"r50-sk", "", {.image_size = 64, .has_proj_selector = true, .proj_selector = 1}},
        {"r50-sk", "-size73", {.image_size = 73, .has_proj_selector = true, .proj_selector = 1}},
        {"tf2-r18", "", {.image_size = 64}},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        check_case(device, shared_path("reference/simclr"), &cases[i], rows);
}
