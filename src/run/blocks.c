#include "run/blocks.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory_stream.h"
#include "base/pipeline.h"
#include "base/timers.h"
#include "graph/backend.h"
#include "run/identity.h"

typedef struct block_pass block_pass;

/* Carries a block from its worker to the journal. */
struct clift_slot {
    const block_pass *pass;
    clift_memory_stream sections, notes;
    uint32_t crc_share;
    clift_entry_facts facts;
};

/* A worker's buffers for one file. */
typedef struct {
    void **values;      /* by dataset */
    clift_table *table; /* null if the buffers are shared with the previous file */
    clift_table_batch *encoder;
} file_buffers;

struct block_pass {
    const clift_open_job *job;
    const clift_work *work; /* the job's */
    clift_journal *journal;
    clift_part samples;
    clift_allocations memory;
    file_buffers *buffers; /* [worker][file] */
    void **scratch;        /* by worker */
    struct clift_slot *slots;
    int slot_count;
    double last_saved;
};

/* Of one sample, before any conversion to float16. */
static size_t value_bytes(const clift_dataset *dataset)
{
    size_t bytes = dataset->type == CLIFT_STORED_INT8    ? 1
                   : dataset->type == CLIFT_STORED_INT64 ? 8
                                                         : 4;
    for (int axis = 0; axis < dataset->rank; axis++)
        bytes *= dataset->shape[axis];
    return bytes;
}

static file_buffers *buffers_of(const block_pass *pass, int worker, int file)
{
    return &pass->buffers[(size_t)worker * pass->work->file_count + file];
}

void *clift_block_values(clift_block block, int file, int dataset, int sample)
{
    const block_pass *pass = block.slot->pass;
    char *values = buffers_of(pass, block.worker, file)->values[dataset];
    return values + sample * value_bytes(&pass->work->files[file].datasets[dataset]);
}

clift_status clift_block_store(clift_block block, int file, clift_error *err)
{
    const block_pass *pass = block.slot->pass;
    const size_t end = CLIFT_MIN(block.first + block.count, pass->work->files[file].samples);
    const file_buffers *buffers = buffers_of(pass, block.worker, file);

    if (end <= block.first)
        return CLIFT_OK;
    const clift_status status =
        clift_table_batch_encode(buffers->encoder, block.first, end - block.first,
                                 (const void *const *)buffers->values, err);
    const clift_encoded_rows encoded = clift_table_batch_rows(buffers->encoder);
    clift_section_put((clift_section){file, encoded.bytes, encoded.size},
                      block.slot->sections.stream);
    return status ? clift_wrap(err, status, "%s", pass->work->files[file].name) : CLIFT_OK;
}

static clift_part samples_of(const block_pass *pass, size_t number)
{
    const size_t size = pass->work->batch_size, first = pass->samples.first + number * size;
    return (clift_part){first, CLIFT_MIN(first + size, pass->samples.end)};
}

static clift_status compute(void *context, size_t number, int worker, int place, clift_error *err)
{
    const block_pass *pass = context;
    struct clift_slot *slot = &pass->slots[place];
    const clift_part samples = samples_of(pass, number);
    const clift_block block = {
        samples.first,         (int)(samples.end - samples.first),      worker,
        pass->scratch[worker], clift_memory_stream_begin(&slot->notes), slot};
    const char *device = pass->work->job->device->name;
    const double began = clift_seconds();

    if (!block.notes || !clift_memory_stream_begin(&slot->sections))
        return clift_out_of_memory(err);
    slot->crc_share = 0;
    clift_status status = pass->job->type->compute(pass->job->state, block, err);
    if (!status)
        status = clift_add_crc_share(pass->job, samples, &slot->crc_share, err);
    if (status || !clift_memory_stream_end(&slot->notes))
        return status ? status : clift_out_of_memory(err);
    clift_section_put(
        (clift_section){CLIFT_SECTION_NOTES, (const uint8_t *)slot->notes.bytes, slot->notes.size},
        slot->sections.stream);
    if (number == 0)
        clift_section_put(
            (clift_section){CLIFT_SECTION_DEVICE, (const uint8_t *)device, strlen(device)},
            slot->sections.stream);
    if (!clift_memory_stream_end(&slot->sections))
        return clift_out_of_memory(err);
    slot->facts = (clift_entry_facts){clift_crc32c(0, slot->sections.bytes, slot->sections.size),
                                      clift_seconds() - began};
    return CLIFT_OK;
}

static clift_status log_progress(const block_pass *pass, clift_error *err)
{
    return clift_log_progress(&pass->work->job->observer, pass->job->type->activity,
                              pass->journal->left.first - pass->samples.first,
                              pass->samples.end - pass->samples.first, err);
}

static clift_status save(void *context, size_t number, int place, clift_error *err)
{
    block_pass *pass = context;
    const struct clift_slot *slot = &pass->slots[place];
    const double now = clift_seconds();
    const clift_entry entry = {
        samples_of(pass, number),
        now - pass->last_saved,
        slot->crc_share,
        {(const uint8_t *)slot->sections.bytes, .left = slot->sections.size}};

    pass->last_saved = now;
    const clift_status status = clift_journal_append(pass->journal, entry, slot->facts, err);
    return status ? status : log_progress(pass, err);
}

static clift_status sync_journal(void *context, clift_error *err)
{
    return clift_journal_sync_if_due(((block_pass *)context)->journal, err);
}

static clift_status allocate_file(block_pass *pass, int worker, int number, clift_error *err)
{
    const clift_file_layout *file = &pass->work->files[number];
    file_buffers *buffers = buffers_of(pass, worker, number);

    if (number > 0 && file->datasets == file[-1].datasets && file->samples == file[-1].samples) {
        *buffers = (file_buffers){buffers[-1].values, NULL, buffers[-1].encoder};
        return CLIFT_OK;
    }
    buffers->values = clift_allocate(&pass->memory, file->dataset_count, sizeof(void *));
    for (int d = 0; buffers->values && d < file->dataset_count; d++)
        buffers->values[d] =
            clift_allocate(&pass->memory, pass->work->batch_size, value_bytes(&file->datasets[d]));
    const clift_status status = clift_table_create(NULL, file->name, file->samples, file->datasets,
                                                   file->dataset_count, &buffers->table, err);
    return status ? status
                  : clift_table_batch_create(buffers->table, pass->work->batch_size,
                                             &buffers->encoder, err);
}

static clift_status prepare(block_pass *pass, clift_error *err)
{
    const clift_work *work = pass->work;
    clift_status status = CLIFT_OK;

    pass->buffers = clift_allocate(&pass->memory, (size_t)work->workers * work->file_count,
                                   sizeof *pass->buffers);
    pass->scratch = clift_allocate(&pass->memory, work->workers, sizeof *pass->scratch);
    pass->slots = clift_allocate(&pass->memory, pass->slot_count, sizeof *pass->slots);
    if (!pass->buffers || !pass->scratch || !pass->slots)
        return clift_out_of_memory(err);
    for (struct clift_slot *slot = pass->slots; slot < pass->slots + pass->slot_count; slot++)
        slot->pass = pass;
    for (int worker = 0; worker < work->workers; worker++) {
        if (pass->job->type->make_scratch)
            pass->scratch[worker] = pass->job->type->make_scratch(pass->job->state, &pass->memory);
        for (int file = 0; !status && file < work->file_count; file++)
            status = allocate_file(pass, worker, file, err);
    }
    return pass->memory.failed ? clift_out_of_memory(err) : status;
}

/* Small blocks get more slots, so that the other workers carry on during a write to the journal. */
static int slots_per_worker(const clift_work *work)
{
    enum { BYTES_PER_WORKER = 512 << 10, MOST_SAMPLES = 32 };
    size_t bytes = 1;

    for (const clift_file_layout *file = work->files; file < work->files + work->file_count; file++)
        for (int d = 0; d < file->dataset_count; d++)
            bytes += work->batch_size * value_bytes(&file->datasets[d]);
    const size_t affordable =
        CLIFT_MIN(BYTES_PER_WORKER / bytes, (size_t)(MOST_SAMPLES / work->batch_size));
    return (int)CLIFT_MAX(affordable, CLIFT_SLOTS_PER_WORKER);
}

static void release(block_pass *pass)
{
    for (int i = 0; pass->slots && i < pass->slot_count; i++) {
        clift_memory_stream_close(&pass->slots[i].sections);
        clift_memory_stream_close(&pass->slots[i].notes);
    }
    for (int i = 0; pass->buffers && i < pass->work->workers * pass->work->file_count; i++)
        if (pass->buffers[i].table) {
            clift_table_batch_free(pass->buffers[i].encoder);
            clift_table_free(pass->buffers[i].table);
        }
    clift_allocations_release(&pass->memory);
}

clift_status clift_compute_blocks(const clift_open_job *job, clift_journal *journal,
                                  clift_error *err)
{
    const clift_work *work = &job->work;
    block_pass pass = {.job = job,
                       .work = work,
                       .journal = journal,
                       .samples = journal->left,
                       .slot_count = slots_per_worker(work) * work->workers,
                       .last_saved = clift_seconds()};
    const clift_pipeline pipeline = {
        .blocks = CLIFT_CEIL_DIV(pass.samples.end - pass.samples.first, work->batch_size),
        .workers = work->workers,
        .slots = pass.slot_count,
        .context = &pass,
        .work = compute,
        .commit = save,
        .after_commit = sync_journal,
    };
    clift_status status = CLIFT_OK;

    clift_timers_enter(CLIFT_PHASE_COMPUTE);
    if (pipeline.blocks && !(status = prepare(&pass, err)) && !(status = log_progress(&pass, err)))
        status = clift_pipeline_run(&pipeline, err);
    release(&pass);

    /* Even a job that has failed or was stopped keeps what it computed. */
    clift_error unreported;
    const clift_status flushed = clift_journal_flush(journal, status ? &unreported : err);
    return status ? status : flushed;
}
