#include "run/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/pipeline.h"
#include "graph/backend.h"

/* Blocks take nearly equal times, so a little slack keeps every worker going. */
enum { SLOTS_PER_WORKER = 2 };

/* A stream into memory, which keeps its room from block to block. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} buffer;

typedef struct block_pass block_pass;

/* Carries a block from its worker to the journal. */
struct clift_slot {
    const block_pass *pass;
    buffer sections, notes;
};

struct block_pass {
    const clift_job *job;
    const clift_work *work;
    clift_journal *journal;
    clift_part rows;
    clift_table **tables;        /* by file */
    clift_table_batch **batches; /* [worker][file] */
    struct clift_slot *slots;
    int slot_count;
    double last_saved;
};

clift_status clift_block_store(clift_block block, int file, const void *const *values,
                               clift_error *err)
{
    const block_pass *pass = block.slot->pass;
    const size_t end = CLIFT_MIN(block.first + block.count, pass->work->files[file].rows);
    clift_table_batch *batch = pass->batches[block.worker * pass->work->file_count + file];

    if (end <= block.first)
        return CLIFT_OK;
    const clift_status status =
        clift_table_batch_encode(batch, block.first, end - block.first, values, err);
    const clift_encoded_rows rows = clift_table_batch_rows(batch);
    clift_section_put((clift_section){file, rows.bytes, rows.size}, block.slot->sections.stream);
    return status;
}

static int rows_in(const block_pass *pass, size_t number)
{
    const size_t size = pass->work->batch_rows;
    return (int)CLIFT_MIN(size, pass->rows.end - pass->rows.first - number * size);
}

static bool settle(buffer *b)
{
    return !fflush(b->stream) && !ferror(b->stream);
}

static clift_status compute(void *context, size_t number, int worker, int place, clift_error *err)
{
    const block_pass *pass = context;
    struct clift_slot *slot = &pass->slots[place];
    const clift_block block = {pass->rows.first + number * pass->work->batch_rows,
                               rows_in(pass, number), worker, slot->notes.stream, slot};
    const char *device = pass->job->device->name;

    rewind(slot->sections.stream);
    rewind(slot->notes.stream);
    const clift_status status = pass->work->compute(pass->work->context, block, err);
    if (status || !settle(&slot->notes))
        return status ? status : clift_out_of_memory(err);
    clift_section_put(
        (clift_section){CLIFT_SECTION_NOTES, (const uint8_t *)slot->notes.bytes, slot->notes.size},
        slot->sections.stream);
    if (number == 0)
        clift_section_put(
            (clift_section){CLIFT_SECTION_DEVICE, (const uint8_t *)device, strlen(device)},
            slot->sections.stream);
    return settle(&slot->sections) ? CLIFT_OK : clift_out_of_memory(err);
}

static clift_status log_progress(const block_pass *pass, clift_error *err)
{
    return clift_log_progress(&pass->job->observer, pass->work->activity,
                              pass->journal->left.first - pass->rows.first,
                              pass->rows.end - pass->rows.first, err);
}

static clift_status save(void *context, size_t number, int place, clift_error *err)
{
    block_pass *pass = context;
    const buffer *sections = &pass->slots[place].sections;
    const double now = clift_seconds();
    const clift_entry entry = {rows_in(pass, number), now - pass->last_saved,
                               (const uint8_t *)sections->bytes, sections->size};

    pass->last_saved = now;
    const clift_status status = clift_journal_append(pass->journal, entry, err);
    return status ? status : log_progress(pass, err);
}

static bool open_buffer(buffer *b)
{
    return (b->stream = open_memstream(&b->bytes, &b->size)) != NULL;
}

static void close_buffer(buffer *b)
{
    if (b->stream)
        fclose(b->stream);
    free(b->bytes);
}

static clift_status prepare(block_pass *pass, clift_error *err)
{
    const clift_work *work = pass->work;
    const int files = work->file_count;
    clift_status status = CLIFT_OK;

    if (!(pass->tables = calloc(files + 1, sizeof(clift_table *))) ||
        !(pass->batches = calloc(work->workers * files + 1, sizeof(clift_table_batch *))) ||
        !(pass->slots = calloc(pass->slot_count, sizeof *pass->slots)))
        return clift_out_of_memory(err);
    for (struct clift_slot *slot = pass->slots; slot < pass->slots + pass->slot_count; slot++) {
        slot->pass = pass;
        if (!open_buffer(&slot->sections) || !open_buffer(&slot->notes))
            return clift_out_of_memory(err);
    }
    for (int f = 0; !status && f < files; f++) {
        const clift_file_layout *file = &work->files[f];
        status = clift_table_create(NULL, file->name, file->rows, file->datasets,
                                    file->dataset_count, &pass->tables[f], err);
        for (int worker = 0; !status && worker < work->workers; worker++)
            status = clift_table_batch_create(pass->tables[f], work->batch_rows,
                                              &pass->batches[worker * files + f], err);
    }
    return status;
}

static void release(block_pass *pass)
{
    for (int i = 0; pass->slots && i < pass->slot_count; i++) {
        close_buffer(&pass->slots[i].sections);
        close_buffer(&pass->slots[i].notes);
    }
    for (int i = 0; pass->batches && i < pass->work->workers * pass->work->file_count; i++)
        clift_table_batch_free(pass->batches[i]);
    for (int i = 0; pass->tables && i < pass->work->file_count; i++)
        clift_table_free(pass->tables[i]);
    free(pass->slots);
    free(pass->batches);
    free(pass->tables);
}

clift_status clift_compute_blocks(const clift_job *job, const clift_work *work,
                                  clift_journal *journal, clift_error *err)
{
    block_pass pass = {.job = job,
                       .work = work,
                       .journal = journal,
                       .rows = journal->left,
                       .slot_count = SLOTS_PER_WORKER * work->workers,
                       .last_saved = clift_seconds()};
    const clift_pipeline pipeline = {
        .blocks = CLIFT_CEIL_DIV(pass.rows.end - pass.rows.first, work->batch_rows),
        .workers = work->workers,
        .slots = pass.slot_count,
        .context = &pass,
        .work = compute,
        .commit = save,
    };
    clift_status status = CLIFT_OK;

    if (pipeline.blocks && !(status = prepare(&pass, err)) && !(status = log_progress(&pass, err)))
        status = clift_pipeline_run(&pipeline, err);
    release(&pass);
    return status;
}
