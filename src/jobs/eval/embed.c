#include "jobs/eval/embed.h"

#include <string.h>

#include "engine/image_inputs.h"
#include "jobs/jobs.h"

enum { TEST, TRAIN };

/* Why an image could not be read; empty if it could. A worker's scratch has one for each sample. */
typedef struct {
    char text[256];
} unreadable;

void *clift_embedder_scratch(const void *state, clift_allocations *memory)
{
    const clift_embedder *embedder = state;
    return clift_allocate(memory, embedder->engine->batch_size, sizeof(unreadable));
}

static void note_outputs(const clift_batch *batch, int set, int sample, FILE *notes)
{
    const clift_model *model = batch->engine->model;
    for (int o = 0; o < model->info.output_count; o++)
        if (set == TEST || o == model->network.simclr.hidden_output)
            fwrite(clift_batch_fold_output(batch, 0, o, sample), sizeof(float),
                   model->info.outputs[o].size, notes);
}

/* Fills the batch with those of the block's images that can be read. */
static clift_status decode(clift_embedder *embedder, int set, clift_block block, clift_batch *batch,
                           clift_error *err)
{
    const size_t values = batch->engine->model->info.inputs[0].size;
    unreadable *reasons = block.scratch;
    clift_status status = CLIFT_OK;

    batch->count = 0;
    for (int i = 0; !status && i < block.count; i++) {
        const char *reason = NULL;
        status = clift_image_load(embedder->loaders[block.worker], embedder->sets[set]->images,
                                  block.first + i,
                                  (float *)batch->inputs[0] + batch->count * values, &reason, err);
        snprintf(reasons[i].text, sizeof reasons[i].text, "%s", reason ? reason : "");
        if (!status && reason)
            status = clift_check_skipped(embedder->sets[set], ++embedder->skipped[set],
                                         block.first + i, reasons[i].text, err);
        batch->count += !reason;
    }
    return status;
}

/* `block` is within one set, and counts from its start. */
static clift_status embed(clift_embedder *embedder, int number, clift_block block, clift_error *err)
{
    const clift_image_set *set = embedder->sets[number];
    const unreadable *reasons = block.scratch;
    clift_batch *batch = &embedder->engine->batches[block.worker];
    clift_status status;

    if ((status = decode(embedder, number, block, batch, err)) ||
        (batch->count && (status = clift_batch_compute(batch, err))))
        return status;
    for (int i = 0, sample = 0; i < block.count; i++) {
        fwrite(reasons[i].text, 1, strlen(reasons[i].text) + 1, block.notes);
        if (*reasons[i].text)
            continue;
        if (!clift_batch_is_finite(batch, sample))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: %s: the model's results overflow; check its weights", set->path,
                              clift_images_name(set->images, block.first + i));
        note_outputs(batch, number, sample++, block.notes);
    }
    return CLIFT_OK;
}

static clift_status embed_black(clift_batch *batch, FILE *notes, clift_error *err)
{
    batch->count = 1;
    memset(batch->inputs[0], 0, batch->engine->inputs[0].bytes);
    const clift_status status = clift_batch_compute(batch, err);
    note_outputs(batch, TEST, 0, notes);
    return status;
}

clift_status clift_embed_block(void *state, clift_block block, clift_error *err)
{
    clift_embedder *embedder = state;
    clift_status status =
        block.first == 0 ? embed_black(&embedder->engine->batches[block.worker], block.notes, err)
                         : CLIFT_OK;

    for (size_t set = TEST, start = 0; !status && set <= TRAIN; set++) {
        const size_t end = start + clift_image_set_size(embedder->sets[set]);
        const size_t from = CLIFT_MAX(block.first, start),
                     to = CLIFT_MIN(block.first + block.count, end);
        clift_block part = block;
        part.first = from - start;
        part.count = (int)(to - from);
        if (from < to)
            status = embed(embedder, (int)set, part, err);
        start = end;
    }
    return status;
}

clift_status clift_embedder_open(clift_embedder *embedder, clift_work *work, clift_error *err)
{
    clift_status status =
        clift_work_start_engine(work, (clift_engine_setup){0}, &embedder->engine, err);

    if (status)
        return status;
    if (!(embedder->loaders =
              clift_allocate(&work->memory, work->workers, sizeof(clift_image_loader *))))
        return clift_out_of_memory(err);
    for (int worker = 0; !status && worker < work->workers; worker++)
        status = clift_model_image_loader(work->job->model, &embedder->loaders[worker], err);
    return status;
}

void clift_embedder_release(clift_embedder *embedder)
{
    for (int worker = 0; embedder->loaders && worker < embedder->engine->workers; worker++)
        clift_image_loader_close(embedder->loaders[worker]);
    clift_engine_close(embedder->engine);
}
