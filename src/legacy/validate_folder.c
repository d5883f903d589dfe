/* Validation against a folder that bpnet-shap wrote: a sample of its rows is scored again. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/relative_error.h"
#include "clift/legacy.h"
#include "engine/dna_inputs.h"
#include "store/h5_input.h"
#include "tools/validate/compare.h"
#include "tools/validate/sample_set.h"

enum { SAMPLED_ROWS = 16, MOST_SHUFFLES = 100000, HEADS = 2 };

static const char *const HEAD_NAMES[HEADS] = {"counts", "profile"};
/* {exact, fast}, as for an expected file. */
static const double TOLERANCES[] = {1e-4, 1e-2};

typedef struct {
    clift_job job;
    clift_shap_options shap;
    const char *folder;
    json_t *config;
    char heads[sizeof "counts,profile"];
    clift_h5_input *files[HEADS];
    clift_path paths[HEADS], regions;
    int head_count;
    size_t rows;     /* in the folder */
    size_t *sampled; /* the rows of `inputs` */
    float *row;      /* one row as read, (length, 4) */
    clift_sample_set inputs, actual;
} folder_check;

static clift_status read_config(folder_check *v, clift_error *err)
{
    const clift_path config = clift_path_in(v->folder, "config.json");
    const char *path = config.text, *genome = NULL;
    json_t *input_data = NULL;
    json_int_t seed = v->shap.seed;
    int shuffles = v->shap.shuffles, task = 0, per_strand = 0;

    bool found;
    clift_status status = clift_path_find(path, &found, err);
    if (status)
        return status;
    if (!found) {
        clift_log(&v->job.observer, CLIFT_WARNING,
                  "there is no %s, so give any `seed`, `shuffles`, `task` or `per_strand` that "
                  "the run had",
                  path);
        return CLIFT_OK;
    }
    if ((status = clift_json_file_read(path, &v->config, err)))
        return status;
    if (json_unpack(v->config, "{s?I s?i s?i s?b s?s s?o}", "seed", &seed, "num_shuffles",
                    &shuffles, "task_id", &task, "orig_multi_loss", &per_strand, "reference_genome",
                    &genome, "input_data", &input_data) ||
        seed < 0 || seed > UINT32_MAX || shuffles < 1 || shuffles > MOST_SHUFFLES)
        return clift_fail(err, CLIFT_EFORMAT, "%s does not hold bpnet-shap's settings", path);

    if (v->shap.seed == CLIFT_SHAP_DEFAULTS.seed)
        v->shap.seed = (uint32_t)seed;
    if (v->shap.shuffles == CLIFT_SHAP_DEFAULTS.shuffles)
        v->shap.shuffles = shuffles;
    if (!v->shap.task)
        v->shap.task = task;
    v->shap.per_strand |= per_strand;
    if (!v->job.genome)
        v->job.genome = genome;
    if (!v->job.input_data && !v->job.control_count && !v->job.no_control)
        v->job.input_data = json_string_value(input_data);
    return CLIFT_OK;
}

static clift_status check_extent(folder_check *v, int head, const char *dataset, clift_error *err)
{
    const clift_model_info *model = &v->job.model->info;
    clift_extent extent;
    const clift_status status = clift_h5_input_extent(v->files[head], dataset, &extent, err);
    if (status)
        return status;
    if (extent.rank != 2 || extent.shape[1] != CLIFT_ACGT || !extent.rows ||
        (v->rows && extent.rows != v->rows))
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s: %s is not (rows, length, 4), with the others' rows",
                          v->paths[head].text, dataset);
    if (extent.shape[0] != (size_t)model->sequence_length)
        return clift_fail(
            err, CLIFT_EINVAL,
            "%s has rows of %zu bases, but %s reads %d; the scores come from another model",
            v->paths[head].text, extent.shape[0], model->path, model->sequence_length);
    v->rows = extent.rows;
    return CLIFT_OK;
}

/* Of the heads that are asked for, or else of those that are there. */
static clift_status open_scores(folder_check *v, clift_error *err)
{
    for (int h = 0; h < HEADS; h++) {
        const clift_path path = clift_path_of("%s/%s_scores.h5", v->folder, HEAD_NAMES[h]);
        bool found;
        clift_status status = clift_path_find(path.text, &found, err);
        if (status)
            return status;
        if (v->shap.heads ? !strstr(v->shap.heads, HEAD_NAMES[h]) : !found)
            continue;
        const int head = v->head_count++;
        v->paths[head] = path;
        sprintf(v->heads + strlen(v->heads), "%s%s", head ? "," : "", HEAD_NAMES[h]);
        if ((status = clift_h5_input_open(path.text, &v->files[head], err)) ||
            (status = check_extent(v, head, "input_seqs", err)) ||
            (status = check_extent(v, head, "hyp_scores", err)))
            return status;
    }
    v->shap.heads = v->heads;
    return v->head_count
               ? CLIFT_OK
               : clift_fail(err, CLIFT_EINVAL,
                            "%s has no counts_scores.h5 or profile_scores.h5 to compare; give "
                            "a folder that bpnet-shap wrote",
                            v->folder);
}

/* @return whether any base is known. */
static bool decode(const float *one_hot, size_t length, uint8_t *bases)
{
    bool any = false;
    for (size_t i = 0; i < length; i++) {
        bases[i] = 0;
        while (bases[i] < CLIFT_ACGT && one_hot[i * CLIFT_ACGT + bases[i]] == 0)
            bases[i]++;
        any |= bases[i] < CLIFT_ACGT;
    }
    return any;
}

/* The rows are divided into equal parts, and one is taken from each. A row of nothing but N is what
 * bpnet-shap puts in place of a window that it could not read, so the next is taken. */
static clift_status sample_rows(folder_check *v, size_t wanted, clift_error *err)
{
    const size_t length = v->job.model->info.sequence_length, parts = CLIFT_MIN(wanted, v->rows);
    uint8_t *bases = clift_allocate(&v->inputs.memory, parts, length);
    size_t count = 0;

    v->sampled = clift_allocate(&v->inputs.memory, parts, sizeof *v->sampled);
    v->row = clift_allocate(&v->inputs.memory, length * CLIFT_ACGT, sizeof *v->row);
    if (!bases || !v->sampled || !v->row)
        return clift_out_of_memory(err);
    for (size_t part = 0; part < parts; part++)
        for (size_t row = part * v->rows / parts; row < (part + 1) * v->rows / parts; row++) {
            const clift_status status =
                clift_h5_input_floats(v->files[0], "input_seqs", row, 1, v->row, err);
            if (status)
                return status;
            if (decode(v->row, length, bases + count * length)) {
                v->sampled[count++] = row;
                break;
            }
        }
    v->inputs.arrays = (clift_arrays){.rows = count, .bases = bases};
    return count ? CLIFT_OK
                 : clift_fail(err, CLIFT_EFORMAT, "%s: every base is N", v->paths[0].text);
}

/* The coordinates come from the BED file, since the HDF5 files cut names to eight characters. */
static clift_status load_controls(folder_check *v, clift_error *err)
{
    clift_dna_inputs inputs = {0};
    clift_status status;

    if (v->job.model->info.input_count == 1 || v->job.no_control)
        return CLIFT_OK;
    v->job.edge = CLIFT_EDGE_PAD;
    inputs.centre = v->job.regions ? CLIFT_CENTRE_AUTO : CLIFT_CENTRE_SUMMIT;
    v->regions = clift_path_in(v->folder, "peaks_valid_scores.bed");
    if (!v->job.regions)
        v->job.regions = v->regions.text;
    if (!v->job.genome)
        status = clift_fail(err, CLIFT_EINVAL, "no genome is named");
    else
        status = clift_dna_inputs_open(&v->job, CLIFT_SMOOTHED_COUNTS_ZERO, &inputs, err);
    if (status)
        clift_error_prefix(err, "reading the controls (run where bpnet-shap ran, or give `genome` "
                                "and `control` or `input_data`)");
    else if (inputs.count != v->rows)
        status =
            clift_fail(err, CLIFT_EINVAL, "%s has %zu regions on %s, but the scores have %zu rows",
                       v->job.regions, inputs.count, v->job.genome, v->rows);
    else if (inputs.controls)
        status = clift_sample_set_load_controls(&v->inputs, &inputs, v->sampled, err);
    clift_dna_inputs_release(&inputs);
    return status;
}

/* Half the distance from a float16 to the next: 11 bits, down to the subnormals at 2^-14. */
static float rounding_of(float stored)
{
    return exp2f(logbf(fmaxf(fabsf(stored), 0x1p-14F)) - 11);
}

/* float16 is coarser than the tolerance, so each stored score first moves as near to ours as its
 * rounding allows. */
static clift_status worst_error(const folder_check *v, int head, double *worst, clift_error *err)
{
    const size_t size = (size_t)v->job.model->info.sequence_length * CLIFT_ACGT;
    for (size_t row = 0; row < v->actual.arrays.rows; row++) {
        const float *actual = v->actual.arrays.scores[head] + row * size;
        const clift_status status =
            clift_h5_input_floats(v->files[head], "hyp_scores", v->sampled[row], 1, v->row, err);
        if (status)
            return status;
        for (size_t i = 0; i < size; i++) {
            const float stored = v->row[i], slack = rounding_of(stored);
            if (isfinite(stored))
                v->row[i] = fminf(fmaxf(actual[i], stored - slack), stored + slack);
        }
        *worst = fmax(*worst, clift_relative_error(actual, v->row, size));
    }
    return CLIFT_OK;
}

static clift_status compare(folder_check *v, const clift_validate_options *options, bool *passed,
                            clift_error *err)
{
    const double tolerance = TOLERANCES[v->job.device->precision];
    double largest = 0;

    clift_log(&v->job.observer, CLIFT_NOTE,
              "compared %zu of the %zu rows in %s, with %d shuffles from seed %u; errors are what "
              "float16's rounding does not explain",
              v->actual.arrays.rows, v->rows, v->folder, v->shap.shuffles, v->shap.seed);
    for (int head = 0; head < v->head_count; head++) {
        clift_check check = {strrchr(v->paths[head].text, '/') + 1, "relative L2, worst row",
                             .tolerance = tolerance};
        const clift_status status = worst_error(v, head, &check.error, err);
        if (status)
            return status;
        check.passed = check.error <= tolerance;
        largest = fmax(largest, check.error);
        if (options->report)
            options->report(options->context, &check);
    }
    *passed = largest <= tolerance;
    if (!*passed && largest <= TOLERANCES[CLIFT_PRECISION_FAST])
        clift_log(&v->job.observer, CLIFT_NOTE,
                  "errors of this size can come from the old run: on an A100 or later, TensorFlow "
                  "computes in TF32");
    return CLIFT_OK;
}

clift_status clift_validate_legacy_folder(const clift_job *job,
                                          const clift_validate_options *options, bool *passed,
                                          clift_error *err)
{
    folder_check v = {.job = *job, .shap = options->shap, .folder = options->expected};
    clift_engine *engine = NULL;
    clift_status status;

    *passed = false;
    clift_log(&job->observer, CLIFT_NOTE, "model: %s (%s)", job->model->info.path,
              job->model->info.kind_name);
    clift_log(&job->observer, CLIFT_NOTE, "device: %s, %s precision", job->device->name,
              clift_precision_name(job->device->precision));
    if (!(status = open_scores(&v, err)) && !(status = read_config(&v, err)) &&
        !(status = sample_rows(&v, options->rows ? options->rows : SAMPLED_ROWS, err)) &&
        !(status = load_controls(&v, err)) &&
        !(status = clift_engine_open(job->model, job->device, &v.shap, v.inputs.arrays.rows,
                                     &engine, err)) &&
        !(status = clift_sample_set_run(&v.actual, engine, v.inputs.arrays, err)))
        status = compare(&v, options, passed, err);
    clift_engine_close(engine);
    for (int head = 0; head < v.head_count; head++)
        clift_h5_input_close(v.files[head]);
    clift_sample_set_release(&v.actual);
    clift_sample_set_release(&v.inputs);
    json_decref(v.config);
    return status;
}

clift_status clift_legacy_folder_model(const char *folder, char **path, clift_error *err)
{
    const clift_path config_path = clift_path_in(folder, "config.json");
    json_t *config = NULL;
    clift_status status = clift_json_file_read(config_path.text, &config, err);
    const char *model = json_string_value(json_object_get(config, "model"));

    *path = NULL;
    if (status)
        clift_error_prefix(err, "name the model with `model`");
    else if (!model)
        status = clift_fail(err, CLIFT_EINVAL, "%s names no model; name it with `model`",
                            config_path.text);
    else if (clift_path_probe("%s", model) == CLIFT_PATH_MISSING)
        status = clift_fail(err, CLIFT_EIO,
                            "%s names the model %s, which is not there; run where bpnet-shap ran, "
                            "or name it with `model`",
                            config_path.text, model);
    else if (!(*path = strdup(model)))
        status = clift_out_of_memory(err);
    json_decref(config);
    return status;
}
