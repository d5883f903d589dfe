/* Timing an engine, from input in host memory to results in host memory. */
#include "base/clock.h"
#include "cpu/cpu.h"
#include "engine/arrays.h"
#include "tools/validate/compare.h"
#include "tools/validate/sample_set.h"

enum { CHECKED_SAMPLES = 2, MOST_INPUT_BYTES = 256 << 20 };

/* Long enough that starting threads and waiting for the last batch are negligible. */
static const double RUN_SECONDS = 0.5;

static clift_status time_run(clift_engine *engine, const clift_arrays *inputs, double *seconds,
                             clift_error *err)
{
    const double began = clift_seconds();
    const clift_status status = clift_engine_run_with_zeros(engine, inputs, err);
    *seconds += clift_seconds() - began;
    return status;
}

static clift_status measure_rate(clift_engine *engine, size_t samples, double seconds,
                                 clift_timing *timing, clift_error *err)
{
    const clift_model *model = engine->model;
    const size_t round = samples ? samples : (size_t)engine->workers * engine->batch_size;
    const size_t sample_bytes = model->info.image_size ? model->info.inputs[0].size * sizeof(float)
                                                       : (size_t)model->info.sequence_length;
    clift_sample_set warm_up = {0}, work = {0};
    double first = 0, elapsed = 0;
    clift_status status;

    if (!(status = clift_sample_set_random(&warm_up, model, round, err)) &&
        !(status = time_run(engine, &warm_up.arrays, &first, err))) {
        const double rounds = CLIFT_MIN(CLIFT_MIN(RUN_SECONDS, seconds) / first,
                                        (double)MOST_INPUT_BYTES / (double)(round * sample_bytes));
        const size_t count = samples ? samples : round * (size_t)CLIFT_MAX(1, rounds);
        status = clift_sample_set_random(&work, model, count, err);
    }
    while (!status && (timing->rows == 0 || elapsed < seconds)) {
        status = time_run(engine, &work.arrays, &elapsed, err);
        timing->rows += work.arrays.rows;
        timing->rows_per_second = (double)timing->rows / elapsed;
    }
    clift_sample_set_release(&work);
    clift_sample_set_release(&warm_up);
    return status;
}

static clift_status check_against_cpu(clift_engine *engine, const clift_device *device,
                                      const clift_shap_options *shap, size_t samples,
                                      clift_timing *timing, clift_error *err)
{
    clift_sample_set inputs = {0}, actual = {0}, expected = {0};
    clift_comparison comparison = {.engine = engine,
                                   .precision = device->precision,
                                   .actual = &actual.arrays,
                                   .expected = &expected.arrays};
    clift_status status;

    if (!(status = clift_sample_set_random(&inputs, engine->model, samples, err)) &&
        !(status = clift_sample_set_run(&actual, engine, inputs.arrays, err)) &&
        !(status = clift_sample_set_run_on_cpu(&expected, engine->model, device, shap,
                                               inputs.arrays, err)) &&
        !(status = clift_compare(&comparison, err))) {
        timing->agrees = comparison.passed;
        timing->error_against_cpu = comparison.largest_error;
    }
    clift_sample_set_release(&expected);
    clift_sample_set_release(&actual);
    clift_sample_set_release(&inputs);
    return status;
}

/* With an engine of its own, and one reference, since the scalar definitions are slow. */
static clift_status check_briefly(const clift_model *model, clift_device *device,
                                  const clift_shap_options *shap, clift_timing *timing,
                                  clift_error *err)
{
    clift_shap_options brief;
    clift_engine *engine;
    if (shap) {
        brief = *shap;
        brief.shuffles = 1;
        shap = &brief;
    }
    clift_status status =
        clift_engine_start(model, device, clift_setup_for_check(model, shap, 1), &engine, err);
    if (!status)
        status = check_against_cpu(engine, device, shap, 1, timing, err);
    clift_engine_close(engine);
    return status;
}

clift_status clift_time_engine(const clift_model *model, clift_device *device,
                               const clift_shap_options *shap, size_t samples, double seconds,
                               clift_timing *timing, clift_error *err)
{
    clift_engine *engine = NULL;
    clift_status status;

    *timing = (clift_timing){.job = shap ? "shap" : "predict"};
    if ((status = device->backend->peak_flops(device, &timing->peak_flops, err)) ||
        (status = clift_engine_open(model, device, shap,
                                    samples ? samples : CLIFT_UNLIMITED_SAMPLES, &engine, err)) ||
        (status = measure_rate(engine, samples, seconds, timing, err)))
        goto done;
    const double passes = clift_passes(engine->references, engine->heads->count);
    timing->dense_limit_share =
        timing->rows_per_second * passes * model->info.flops / timing->peak_flops;
    status = clift_is_cpu(device) || (shap && clift_has_unstable_rule(model))
                 ? check_briefly(model, device, shap, timing, err)
                 : check_against_cpu(engine, device, shap, CHECKED_SAMPLES, timing, err);
done:
    clift_engine_close(engine);
    return status;
}
