/* The public API on arrays. */
#include <math.h>

#include "clift/engine.h"
#include "support/h5.h"
#include "support/testing.h"

typedef struct {
    clift_model *model;
    clift_device *device;
    clift_engine *engine;
    clift_error err;
} setup;

static clift_status open_engine(setup *s, const char *model, int threads, clift_shap_options shap)
{
    *s = (setup){0};
    assert_ok(clift_model_load(fixture_path(text("models/%s", model)), NULL, &s->model, &s->err),
              &s->err);
    assert_ok(clift_device_open(&(clift_device_options){"cpu", threads, CLIFT_PRECISION_EXACT},
                                &s->device, &s->err),
              &s->err);
    return clift_engine_open(s->model, s->device, &shap, 2, &s->engine, &s->err);
}

static void close_engine(setup *s)
{
    clift_engine_close(s->engine);
    clift_device_close(s->device);
    clift_model_free(s->model);
}

static void models_are_recognised(void **state)
{
    (void)state;
    static const struct {
        const char *file;
        clift_model_kind kind;
        int length, profile, tasks, tracks, counts, controls;
    } cases[] = {
        {"bpnet", CLIFT_MODEL_BPNET, 200, 120, 1, 2, 1, 2},
        {"bpnet-perstrand.h5", CLIFT_MODEL_BPNET, 160, 80, 1, 2, 2, 3},
        {"bpnet-twotask.h5", CLIFT_MODEL_BPNET, 180, 100, 2, 2, 2, 4},
        {"chrombpnet-nobias.h5", CLIFT_MODEL_CHROMBPNET, 300, 196, 1, 1, 1, 0},
        {"chrombpnet-full.h5", CLIFT_MODEL_CHROMBPNET_FULL, 300, 196, 1, 1, 1, 0},
        {"activations.h5", CLIFT_MODEL_OTHER, 100, 0, 0, 0, 0, 0},
        {"branched.h5", CLIFT_MODEL_OTHER, 120, 0, 0, 0, 0, 0},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        setup s;
        assert_ok(open_engine(&s, cases[i].file, 1, CLIFT_SHAP_DEFAULTS), &s.err);
        const clift_model_info *info = clift_model_describe(s.model);
        assert_int_equal(info->kind, cases[i].kind);
        assert_int_equal(info->sequence_length, cases[i].length);
        assert_int_equal(info->profile_length, cases[i].profile);
        assert_int_equal(info->tasks, cases[i].tasks);
        assert_int_equal(info->tracks_per_task, cases[i].tracks);
        assert_int_equal(info->counts_per_task, cases[i].counts);
        assert_int_equal(info->control_channels, cases[i].controls);
        close_engine(&s);
    }
}

static void heads_are_named(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"bpnet.h5", NULL, "counts profile"},
        {"bpnet.h5", "profile, counts", "profile counts"},
        {"branched.h5", "tissues", "tissues:0 tissues:1"},
        {"branched.h5", "tissues:1,strength", "tissues:1 strength"},
        {"branched.h5", "tissues:2", "has the indices 0 to 1"},
        {"branched.h5", "tissues:-1", "has the indices 0 to 1"},
        {"branched.h5", "counts", "there is no head \"counts\""},
        {"bpnet.h5", "counts,counts", "named twice"},
        {"bpnet.h5", "counts,", "the heads are counts, profile"},

    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        setup s;
        const clift_shap_options shap = {.heads = cases[i][1], .shuffles = 1};
        if (open_engine(&s, cases[i][0], 1, shap)) {
            assert_contains(s.err.message, cases[i][2]);
        } else {
            assert_int_equal(clift_engine_head_count(s.engine), 2);
            assert_string_equal(text("%s %s", clift_engine_head_name(s.engine, 0),
                                     clift_engine_head_name(s.engine, 1)),
                                cases[i][2]);
        }
        close_engine(&s);
    }
}

static float *profile_scores(int threads, const char *heads, const uint8_t *bases, size_t rows)
{
    setup s;
    float *scores = allocate(rows * 300 * 4, sizeof *scores);
    double *errors = allocate(2 * rows, sizeof *errors);
    clift_shap_options shap = CLIFT_SHAP_DEFAULTS;
    shap.heads = heads;
    assert_ok(open_engine(&s, "chrombpnet-nobias.h5", threads, shap), &s.err);
    const clift_arrays arrays = {
        .rows = rows, .bases = bases, .scores = (float *[]){scores, NULL}, .sum_errors = errors};
    assert_ok(clift_engine_run(s.engine, &arrays, &s.err), &s.err);
    for (size_t i = 0; i < 2 * rows; i++)
        assert_below(errors[i], 1e-5, "a sum's error");
    close_engine(&s);
    return scores;
}

static void a_row_is_the_same_to_the_bit_in_any_company(void **state)
{
    (void)state;
    const h5_array bases = h5_bytes(fixture_path("expected/chrombpnet-nobias.h5"), "bases");
    const size_t rows = bases.dims[0], size = bases.row_count * 4;
    const float *alone = profile_scores(1, "profile,counts", bases.bytes, rows);

    assert_memory_equal(profile_scores(2, "profile,counts", bases.bytes, rows), alone,
                        rows * size * sizeof(float));
    assert_memory_equal(profile_scores(7, "profile,counts", bases.bytes + 3 * bases.row_count, 1),
                        alone + 3 * size, size * sizeof(float));
}

static void bad_arrays_are_refused(void **state)
{
    (void)state;
    uint8_t bases[200] = {[199] = 5};
    const float counts[2] = {INFINITY, 0};
    setup s;

    assert_ok(open_engine(&s, "bpnet.h5", 1, CLIFT_SHAP_DEFAULTS), &s.err);
    assert_int_equal(clift_engine_run(s.engine, &(clift_arrays){.rows = 1, .bases = bases}, &s.err),
                     CLIFT_EINVAL);
    assert_contains(s.err.message, "bases must be");
    bases[199] = 4;
    const clift_arrays infinite = {.rows = 1, .bases = bases, .control_counts = counts};
    assert_int_equal(clift_engine_run(s.engine, &infinite, &s.err), CLIFT_EINVAL);
    assert_contains(s.err.message, "not finite");
    close_engine(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_are_recognised),
        cmocka_unit_test(heads_are_named),
        cmocka_unit_test(a_row_is_the_same_to_the_bit_in_any_company),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
