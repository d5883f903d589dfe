/* The validate job: a model on a device, against TensorFlow's results or the CPU's. */
#include "base/log.h"
#include "base/relative_error.h"
#include "cpu/cpu.h"
#include "model/joined_heads.h"
#include "tools/validate/compare.h"
#include "tools/validate/expected.h"

enum { SAMPLES_AGAINST_CPU = 16, FEWEST_SHUFFLES = 2 };

/* What the scalar definitions do in about ten seconds, on one core. */
static const double SCALAR_FLOPS = 1e11;

typedef struct {
    const clift_job *job;
    clift_shap_options shap; /* with no shuffles, only predictions are compared */
    bool is_against_cpu;
    clift_engine *engine;
    clift_sample_set inputs, expected, actual;
} validation;

static const clift_shap_options *shap_of(const validation *v)
{
    return v->shap.shuffles ? &v->shap : NULL;
}

static clift_status compute(validation *v, clift_arrays inputs, clift_error *err)
{
    clift_engine_close(v->engine);
    clift_sample_set_release(&v->actual);
    clift_engine_setup setup = {.options = clift_options_for_shap(shap_of(v), inputs.rows)};
    if (v->is_against_cpu)
        setup = clift_setup_for_check(v->job->model, shap_of(v), inputs.rows);
    const clift_status status =
        clift_engine_start(v->job->model, v->job->device, setup, &v->engine, err);
    return status ? status : clift_sample_set_run(&v->actual, v->engine, inputs, err);
}

/* Of all heads together, in the first sample. */
static double first_sample_error(const validation *v)
{
    double error = 0;
    for (int head = 0; head < v->engine->heads->count; head++)
        error +=
            clift_relative_error(v->actual.arrays.scores[head], v->expected.arrays.scores[head],
                                 (size_t)v->job->model->info.sequence_length * CLIFT_ACGT);
    return error;
}

/* A model with a count for each strand may have been scored either way. Where neither the file nor
 * the user says which, the closer one is compared; wrong arithmetic matches neither. */
static clift_status try_per_strand(validation *v, clift_error *err)
{
    const double joint_error = first_sample_error(v);
    clift_status status;

    v->shap.per_strand = true;
    if ((status = compute(v, v->expected.arrays, err)))
        return status;
    if (first_sample_error(v) < joint_error) {
        clift_log(&v->job->observer, CLIFT_NOTE, "the file's scores are per strand");
        return CLIFT_OK;
    }
    v->shap.per_strand = false;
    return compute(v, v->expected.arrays, err);
}

static clift_status read_settings(validation *v, hid_t file, size_t samples, clift_error *err)
{
    const clift_model *model = v->job->model;
    int shuffles, per_strand = 0;
    clift_status status;

    if ((status = clift_expected_read(file, model, samples, &v->expected, &shuffles, err)) ||
        (!v->shap.heads &&
         (status = clift_expected_heads(file, &v->expected, &v->shap.heads, err))))
        return status;
    if (v->shap.heads && !shuffles)
        return clift_fail(err, CLIFT_EFORMAT, "scores cannot be checked without their references");
    v->shap.shuffles = v->shap.heads ? shuffles : 0;
    if ((!v->shap.task && (status = clift_expected_setting(file, "task", &v->shap.task, err))) ||
        (status = clift_expected_setting(file, "per_strand", &per_strand, err)))
        return status;
    v->shap.per_strand |= per_strand != 0;
    if (!v->shap.heads && !model->info.image_size)
        clift_log(&v->job->observer, CLIFT_NOTE,
                  "the file has no scores, so only predictions are checked");
    else if (model->info.tasks > 1 && !model->network.conventions.name && !clift_is_onnx(model) &&
             !clift_has_joined_heads(model))
        clift_log(&v->job->observer, CLIFT_NOTE,
                  "the file's scores must be those of write_expected.py --task %d --tasks %d",
                  v->shap.task, model->info.tasks);
    return CLIFT_OK;
}

static clift_status against_file(validation *v, const char *path, size_t samples, clift_error *err)
{
    hid_t file = H5I_INVALID_HID;
    clift_status status;

    if ((status = clift_expected_open(path, &file, err)) ||
        (status = read_settings(v, file, samples, err)))
        clift_error_prefix(err, "%s", path);
    if (!status && !(status = compute(v, v->expected.arrays, err)) &&
        (status = clift_expected_read_scores(file, v->engine, &v->expected, err)))
        clift_error_prefix(err, "%s", path);
    clift_h5_drop(file);

    if (!status && shap_of(v) && !v->shap.per_strand && v->job->model->info.counts_per_task > 1)
        status = try_per_strand(v, err);
    return status;
}

static clift_status load_inputs(validation *v, const clift_validate_options *options,
                                size_t samples, clift_error *err)
{
    const clift_job *job = v->job;
    clift_job with_zeros = *job;

    if (job->model->info.input_count > 1 && !job->model->pair_count) {
        clift_log(&job->observer, CLIFT_NOTE, "the inputs besides the sequence are zeros");
        with_zeros.no_control |= !job->control_count && !job->input_data;
    }
    if (options->images)
        return clift_sample_set_load_images(&v->inputs, job->model, options->images, options->split,
                                            samples, err);
    if (job->genome || job->regions || job->fasta)
        return clift_sample_set_load(&v->inputs, &with_zeros, samples, err);
    clift_log(&job->observer, CLIFT_NOTE, "no input was given, so seeded random input is used");
    return clift_sample_set_random(&v->inputs, job->model, samples, err);
}

/* Further shuffles run the same kernels again, so they are given up before samples are. */
static clift_status shorten(validation *v, size_t *samples, clift_error *err)
{
    const clift_model *model = v->job->model;
    const clift_engine_options options = clift_options_for_shap(shap_of(v), 0);
    const clift_shap_options defaults = CLIFT_SHAP_DEFAULTS;
    clift_heads heads = {0};
    const clift_status status =
        shap_of(v) ? clift_heads_choose(model->folds[0], &options, &heads, err) : CLIFT_OK;
    const int head_count = heads.count;
    const double passes = SCALAR_FLOPS / (model->info.flops * model->info.fold_count);

    clift_heads_release(&heads);
    if (status || (double)*samples * clift_passes(v->shap.shuffles, head_count) <= passes)
        return status;
    if (v->shap.shuffles == defaults.shuffles)
        v->shap.shuffles = FEWEST_SHUFFLES;
    const double affordable = passes / clift_passes(v->shap.shuffles, head_count);
    *samples = (size_t)CLIFT_MAX(1, CLIFT_MIN(affordable, (double)*samples));
    clift_log(
        &v->job->observer, CLIFT_NOTE,
        "they are slow, so the check is cut to %zu row%s%s; give a number of rows for a full one",
        *samples, *samples == 1 ? "" : "s",
        shap_of(v) ? clift_named(" x %d shuffles", v->shap.shuffles).text : "");
    return CLIFT_OK;
}

static clift_status against_cpu(validation *v, const clift_validate_options *options,
                                size_t samples, clift_error *err)
{
    const clift_job *job = v->job;
    clift_status status;

    if (job->model->info.image_size)
        v->shap.shuffles = 0;
    if (clift_is_cpu(job->device)) {
        clift_log(&job->observer, CLIFT_NOTE,
                  "the CPU's kernels are compared with the ops' scalar definitions");
        if (!options->rows && (status = shorten(v, &samples, err)))
            return status;
    }
    if ((status = load_inputs(v, options, samples, err)) ||
        (status = compute(v, v->inputs.arrays, err)))
        return status;
    return clift_sample_set_run_on_cpu(&v->expected, job->model, job->device, shap_of(v),
                                       v->inputs.arrays, err);
}

clift_status clift_validate_job(const clift_job *job, const clift_validate_options *options,
                                bool *passed, clift_error *err)
{
    const size_t samples = options->rows       ? options->rows
                           : options->expected ? SIZE_MAX
                                               : SAMPLES_AGAINST_CPU;
    validation v = {.job = job, .shap = options->shap, .is_against_cpu = !options->expected};

    clift_log(&job->observer, CLIFT_NOTE, "model: %s (%s)", job->model->info.path,
              job->model->info.kind_name);
    clift_log(&job->observer, CLIFT_NOTE, "device: %s, %s precision", job->device->name,
              clift_precision_name(job->device->precision));
    clift_status status = options->expected ? against_file(&v, options->expected, samples, err)
                                            : against_cpu(&v, options, samples, err);
    clift_comparison comparison = {v.engine,           job->device->precision, &v.actual.arrays,
                                   &v.expected.arrays, options->report,        options->context,
                                   .passed = false};
    if (!status && shap_of(&v) && clift_has_unstable_rule(job->model))
        clift_log(&job->observer, CLIFT_NOTE, "bpnet-lite's profile rule magnifies rounding, so %s",
                  v.is_against_cpu ? "Cherimoya's is used for this check"
                                   : "profile_hyp may fail although nothing is wrong");
    if (!status) {
        clift_log(&job->observer, CLIFT_NOTE, "compared %zu samples with %s", v.actual.arrays.rows,
                  options->expected ? options->expected : "the CPU");
        status = clift_compare(&comparison, err);
    }
    *passed = comparison.passed;
    clift_sample_set_release(&v.actual);
    clift_sample_set_release(&v.expected);
    clift_sample_set_release(&v.inputs);
    clift_engine_close(v.engine);
    return status;
}
