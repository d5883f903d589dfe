/* `validate` and `bench` notice a wrong kernel, even at the level that has no lower one. */
#include <cblas.h>

#include "clift.h"
#include "cpu/cpu.h"
#include "support/testing.h"

static float product_scale = 1;

/* The linker sends clift's calls of cblas_sgemm here. */
__typeof__(cblas_sgemm) real_sgemm __asm__("__real_cblas_sgemm");
__typeof__(cblas_sgemm) scaled_sgemm __asm__("__wrap_cblas_sgemm");

void scaled_sgemm(CBLAS_ORDER order, CBLAS_TRANSPOSE turn_a, CBLAS_TRANSPOSE turn_b, blasint m,
                  blasint n, blasint k, float alpha, const float *a, blasint a_step, const float *b,
                  blasint b_step, float beta, float *c, blasint c_step)
{
    real_sgemm(order, turn_a, turn_b, m, n, k, alpha * product_scale, a, a_step, b, b_step, beta, c,
               c_step);
}

typedef struct {
    bool validates, bench_agrees;
} verdicts;

static verdicts check(const char *path, const char *isa)
{
    const clift_validate_options options = {.shap = {.shuffles = 2}, .rows = 2};
    clift_model *model;
    clift_device *cpu;
    clift_timing timing;
    clift_error err;
    bool passed;

    assert_ok(clift_model_load(fixture_path(path), NULL, &model, &err), &err);
    assert_ok(clift_cpu_open(3, isa, &cpu, &err), &err);
    assert_ok(
        clift_validate_job(&(clift_job){.model = model, .device = cpu}, &options, &passed, &err),
        &err);
    assert_ok(clift_time_engine(model, cpu, NULL, 1, 1e-3, &timing, &err), &err);
    clift_device_close(cpu);
    clift_model_free(model);
    return (verdicts){passed, timing.agrees};
}

static void sound_kernels_pass(void **state)
{
    (void)state;
    for (int i = 0; clift_cpu_isa_name(i); i++) {
        const verdicts v = check("models/bpnet.h5", clift_cpu_isa_name(i));
        assert_true(v.validates && v.bench_agrees);
    }
}

static void a_wrong_kernel_fails(void **state)
{
    (void)state;
    static const char *const models[] = {"models/bpnet.h5", "simclr/ckpt-tf1-r18"};
    product_scale = 1.001f;
    for (size_t i = 0; i < CLIFT_COUNT(models); i++) {
        const verdicts v = check(models[i], "generic");
        assert_false(v.validates || v.bench_agrees);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_kernels_pass),
        cmocka_unit_test(a_wrong_kernel_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
