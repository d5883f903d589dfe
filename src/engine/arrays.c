/* Running an engine on the caller's arrays. */
#include <string.h>

#include "base/pipeline.h"
#include "engine/engine.h"
#include "genome/bases.h"

typedef struct {
    const clift_engine *engine;
    const clift_arrays *arrays;
} array_run;

/* Takes `channels` of each of `pixels`, from among `stride`. Null gives zeros. */
static void take_channels(const float *from, size_t offset, size_t pixels, int stride, int channels,
                          float *to)
{
    for (size_t pixel = 0; pixel < pixels; pixel++)
        for (int c = 0; c < channels; c++)
            *to++ = from ? from[offset + pixel * stride + c] : 0;
}

static void load_controls(const clift_model *model, const clift_arrays *arrays, size_t first,
                          size_t rows, const clift_tray *tray)
{
    const int stride = model->info.control_channels, length = model->info.control_length;
    int channel = 0;
    for (const clift_control_pair *pair = model->pairs; pair < model->pairs + model->pair_count;
         channel += pair++->channels) {
        take_channels(arrays->control_profile, first * length * stride + channel, rows * length,
                      stride, pair->channels, tray->inputs[pair->profile_port]);
        take_channels(arrays->control_counts, first * stride + channel, rows, stride,
                      pair->channels, tray->inputs[pair->counts_port]);
    }
}

void clift_engine_load_arrays(const clift_engine *engine, const clift_arrays *arrays, int worker,
                              size_t first, int rows)
{
    const clift_tray *tray = &engine->trays[worker];
    const size_t length = engine->model->info.sequence_length;

    if (engine->model->info.image_size) {
        const size_t size = engine->model->info.inputs[0].size;
        memcpy(tray->inputs[0], arrays->images + first * size, rows * size * sizeof(float));
        return;
    }
    memcpy(tray->bases, arrays->bases + first * length, rows * length);
    load_controls(engine->model, arrays, first, rows, tray);
    if (engine->references && !arrays->references) {
        clift_engine_shuffle(engine, worker, rows);
        return;
    }
    for (int r = 0; r < engine->references; r++)
        for (int row = 0; row < rows; row++)
            memcpy(tray->references + ((size_t)r * rows + row) * length,
                   arrays->references + ((first + row) * engine->references + r) * length, length);
}

static void unload_row(const array_run *run, int worker, int row, size_t place)
{
    const clift_engine *engine = run->engine;
    const clift_arrays *arrays = run->arrays;
    const clift_model_info *info = &engine->model->info;

    for (int output = 0; arrays->outputs && output < info->output_count; output++) {
        const size_t size = info->outputs[output].size;
        if (arrays->outputs[output])
            clift_engine_output(engine, worker, row, output,
                                arrays->outputs[output] + place * size);
    }
    for (int head = 0; head < engine->heads->count; head++) {
        float *scores = arrays->scores ? arrays->scores[head] : NULL;
        if (scores)
            scores += place * info->sequence_length * CLIFT_ACGT;
        const clift_sum_check check = clift_engine_scores(engine, worker, row, head, scores, NULL);
        if (arrays->sum_errors)
            arrays->sum_errors[place * engine->heads->count + head] = check.error;
    }
}

static clift_status run_block(void *context, size_t block, int worker, int slot, clift_error *err)
{
    (void)slot;
    const array_run *run = context;
    const size_t first = block * run->engine->batch_rows;
    const int rows = (int)CLIFT_MIN((size_t)run->engine->batch_rows, run->arrays->rows - first);
    clift_status status;

    clift_engine_load_arrays(run->engine, run->arrays, worker, first, rows);
    if ((status = clift_engine_compute(run->engine, worker, rows, err)))
        return status;
    for (int row = 0; row < rows; row++) {
        if (!clift_engine_row_is_finite(run->engine, worker, row))
            return clift_fail(err, CLIFT_EINVAL, "row %zu: the model's results are not finite",
                              first + row);
        unload_row(run, worker, row, first + row);
    }
    return CLIFT_OK;
}

static bool are_bases(const uint8_t *codes, size_t count)
{
    uint8_t largest = 0;
    for (size_t i = 0; codes && i < count; i++)
        largest = CLIFT_MAX(largest, codes[i]);
    return largest < CLIFT_BASE_CODES;
}

clift_status clift_engine_check_arrays(const clift_engine *engine, const clift_arrays *arrays,
                                       clift_error *err)
{
    const size_t bases = arrays->rows * engine->model->info.sequence_length;

    if (bases ? !arrays->bases : arrays->rows && !arrays->images)
        return clift_fail(err, CLIFT_EINVAL, "the model takes %s", bases ? "bases" : "images");
    if (!are_bases(arrays->bases, bases) ||
        !are_bases(arrays->references, bases * engine->references))
        return clift_fail(err, CLIFT_EINVAL, "bases must be 0 to 3 for ACGT, or 4 if unknown");
    if ((arrays->control_profile || arrays->control_counts) && !engine->model->pair_count)
        return clift_fail(err, CLIFT_EINVAL, "the model has no control inputs of BPNet's kind");
    return CLIFT_OK;
}

clift_status clift_engine_run(clift_engine *engine, const clift_arrays *arrays, clift_error *err)
{
    array_run run = {engine, arrays};
    const clift_status status = clift_engine_check_arrays(engine, arrays, err);
    if (status)
        return status;
    return clift_pipeline_run(
        &(clift_pipeline){.blocks = CLIFT_CEIL_DIV(arrays->rows, engine->batch_rows),
                          .workers = engine->workers,
                          .slots = 4 * engine->workers,
                          .context = &run,
                          .work = run_block},
        err);
}
