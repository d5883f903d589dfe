#include "tools/validate/sample_set.h"

#include <string.h>

#include "cpu/cpu.h"
#include "engine/arrays.h"
#include "engine/dna_inputs.h"
#include "engine/image_inputs.h"
#include "genome/mt19937.h"

clift_status clift_sample_set_random(clift_sample_set *set, const clift_model *model,
                                     size_t samples, clift_error *err)
{
    const size_t bases = samples * model->info.sequence_length;
    const size_t values = model->info.image_size ? samples * model->info.inputs[0].size : 0;
    uint8_t *sequence = clift_allocate(&set->memory, bases, 1);
    float *images = clift_allocate(&set->memory, values, sizeof *images);
    clift_mt19937 generator;

    if (!sequence || !images)
        return clift_out_of_memory(err);
    clift_mt19937_seed(&generator, 1);
    for (size_t i = 0; i < bases; i++)
        sequence[i] = clift_mt19937_next(&generator) % CLIFT_ACGT;
    for (size_t i = 0; i < values; i++)
        images[i] = (float)(clift_mt19937_next(&generator) % 256) / 255;
    set->arrays = (clift_arrays){.rows = samples, .images = images, .bases = sequence};
    return CLIFT_OK;
}

/* Each task's channels go beside the others'. */
clift_status clift_sample_set_load_controls(clift_sample_set *set, const clift_dna_inputs *inputs,
                                            const size_t *numbers, clift_error *err)
{
    const clift_model *model = inputs->model;
    const size_t samples = set->arrays.rows, length = model->info.control_length;
    const size_t stride = model->info.control_channels;
    float *profile = clift_allocate(&set->memory, samples * length * stride, sizeof *profile);
    float *counts = clift_allocate(&set->memory, samples * stride, sizeof *counts);
    float *task = clift_allocate(&set->memory, length * stride, sizeof *task);
    clift_status status = profile && counts && task ? CLIFT_OK : clift_out_of_memory(err);

    set->arrays.control_profile = profile;
    set->arrays.control_counts = counts;
    for (size_t sample = 0; !status && sample < samples; sample++) {
        size_t channel = 0;
        for (int p = 0; !status && p < model->pair_count; channel += model->pairs[p++].channels) {
            const size_t channels = model->pairs[p].channels;
            status = clift_controls_fetch(inputs->controls, model->pairs[p].task,
                                          numbers ? numbers[sample] : sample, length, task,
                                          counts + sample * stride + channel, err);
            for (size_t i = 0; i < length; i++)
                memcpy(profile + (sample * length + i) * stride + channel, task + i * channels,
                       channels * sizeof *task);
        }
    }
    return status;
}

clift_status clift_sample_set_load(clift_sample_set *set, const clift_job *job, size_t samples,
                                   clift_error *err)
{
    const size_t length = job->model->info.sequence_length;
    clift_dna_inputs inputs = {0};
    uint8_t *bases = NULL;

    clift_status status = clift_dna_inputs_open(job, CLIFT_SMOOTHED_COUNTS_SUMMED, &inputs, err);
    samples = CLIFT_MIN(samples, inputs.count);
    if (!status && !(bases = clift_allocate(&set->memory, samples, length)))
        status = clift_out_of_memory(err);
    set->arrays = (clift_arrays){.rows = samples, .bases = bases};
    for (size_t sample = 0; !status && sample < samples; sample++)
        status = clift_samples_fetch(inputs.samples, sample, bases + sample * length, err);
    if (!status && inputs.controls)
        status = clift_sample_set_load_controls(set, &inputs, NULL, err);
    clift_dna_inputs_release(&inputs);
    return status;
}

clift_status clift_sample_set_load_images(clift_sample_set *set, const clift_model *model,
                                          const char *path, const char *split, size_t samples,
                                          clift_error *err)
{
    const size_t size = model->info.inputs[0].size;
    clift_images *images = NULL;
    clift_image_loader *loader = NULL;
    const char *unreadable = "";
    size_t loaded = 0;
    clift_status status;

    if (!model->info.image_size)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s takes DNA, not images; give a `genome` and regions, or `fasta`",
                          model->info.path);
    if ((status = clift_images_open(path, split, &images, err)) ||
        (status = clift_model_image_loader(model, &loader, err)))
        goto done;
    const size_t count = clift_images_count(images);
    float *pixels = clift_allocate(&set->memory, CLIFT_MIN(samples, count), size * sizeof *pixels);
    if (!pixels)
        status = clift_out_of_memory(err);
    for (size_t i = 0; !status && i < count && loaded < samples; i++) {
        status = clift_image_load(loader, images, i, pixels + loaded * size, &unreadable, err);
        loaded += !unreadable;
    }
    set->arrays = (clift_arrays){.rows = loaded, .images = pixels};
    if (!status && !loaded)
        status = clift_fail(err, CLIFT_EFORMAT, "%s: no image can be read, among them %s: %s", path,
                            clift_images_name(images, count - 1), unreadable);
done:
    clift_image_loader_close(loader);
    clift_images_close(images);
    return status;
}

clift_status clift_sample_set_run(clift_sample_set *set, clift_engine *engine, clift_arrays inputs,
                                  clift_error *err)
{
    const clift_model_info *info = &engine->model->info;
    const int count = info->output_count + engine->heads->count;
    float **results = clift_allocate(&set->memory, count, sizeof *results);
    if (!results)
        return clift_out_of_memory(err);
    for (int i = 0; i < count; i++) {
        const size_t size = i < info->output_count ? info->outputs[i].size
                                                   : (size_t)info->sequence_length * CLIFT_ACGT;
        if (!(results[i] = clift_allocate(&set->memory, inputs.rows * size, sizeof(float))))
            return clift_out_of_memory(err);
    }
    set->arrays = inputs;
    set->arrays.outputs = results;
    set->arrays.scores = results + info->output_count;
    return clift_engine_run_with_zeros(engine, &set->arrays, err);
}

clift_engine_setup clift_setup_for_check(const clift_model *model, const clift_shap_options *shap,
                                         size_t samples)
{
    clift_engine_setup setup = {.options = clift_options_for_shap(shap, samples)};
    if (shap && clift_has_unstable_rule(model))
        setup.options.shap_rule = CLIFT_SHAP_RULE_CHERIMOYA;
    return setup;
}

clift_status clift_sample_set_run_on_cpu(clift_sample_set *set, const clift_model *model,
                                         const clift_device *device, const clift_shap_options *shap,
                                         clift_arrays inputs, clift_error *err)
{
    clift_engine_setup setup = clift_setup_for_check(model, shap, inputs.rows);
    clift_device *cpu;
    clift_engine *engine = NULL;

    setup.scalar_threads = clift_is_cpu(device) ? device->threads : 0;
    clift_status status = clift_cpu_open(0, NULL, &cpu, err);
    if (!status && !(status = clift_engine_start(model, cpu, setup, &engine, err)))
        status = clift_sample_set_run(set, engine, inputs, err);
    clift_engine_close(engine);
    clift_device_close(cpu);
    return status;
}
