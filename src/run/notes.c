#include "run/notes.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/memory_stream.h"
#include "base/pipeline.h"
#include "base/util.h"

typedef struct {
    clift_buffer notes;
    clift_memory_stream rows[CLIFT_MOST_NOTED_TABLES];
} slot;

typedef struct {
    const clift_finish *finish;
    const clift_notes_pass *pass;
    const clift_journal_place *marks; /* from the one at or before the first sample wanted */
    slot *slots;
} pass_state;

const uint8_t *clift_take_noted_bytes(clift_noted_sample *sample, size_t size)
{
    const char *bytes = sample->notes;
    if (size > (size_t)(sample->end - bytes))
        return NULL;
    sample->notes += size;
    return (const uint8_t *)bytes;
}

char *clift_take_noted_text(clift_noted_sample *sample)
{
    char *text = sample->notes;
    return clift_take_noted_bytes(sample, strnlen(text, sample->end - text) + 1) ? text : NULL;
}

static clift_status make_rows(void *context, size_t block, int worker, int place, clift_error *err)
{
    (void)worker;
    const pass_state *p = context;
    const clift_part wanted = p->pass->samples;
    const clift_journal_place from = p->marks[block], to = p->marks[block + 1];
    const size_t size = to.offset - from.offset;
    slot *s = &p->slots[place];
    clift_status status;

    if ((status = clift_buffer_resize(&s->notes, size, err)) ||
        (status = clift_temporary_read(p->finish->notes, from.offset, s->notes.data, size, err)))
        return status;
    clift_noted_sample next = {from.sample, .notes = (char *)s->notes.data,
                               .end = (char *)s->notes.data + size};
    for (int table = 0; table < CLIFT_MOST_NOTED_TABLES; table++)
        if (p->pass->tables[table] &&
            !(next.rows[table] = clift_memory_stream_begin(&s->rows[table])))
            return clift_out_of_memory(err);
    for (; next.sample < CLIFT_MIN(to.sample, wanted.end); next.sample++) {
        next.is_wanted = next.sample >= wanted.first;
        if (!p->pass->visit(p->pass->context, &next))
            return clift_notes_end_early(p->finish, err);
    }
    for (int table = 0; table < CLIFT_MOST_NOTED_TABLES; table++)
        if (next.rows[table] && !clift_memory_stream_end(&s->rows[table]))
            return clift_out_of_memory(err);
    return CLIFT_OK;
}

static clift_status write_rows(void *context, size_t block, int place, clift_error *err)
{
    const pass_state *p = context;
    const clift_notes_pass *pass = p->pass;
    const size_t before = CLIFT_MAX(p->marks[block].sample, pass->samples.first);

    for (int table = 0; table < CLIFT_MOST_NOTED_TABLES; table++) {
        const clift_memory_stream *rows = &p->slots[place].rows[table];
        if (pass->tables[table] &&
            fwrite(rows->bytes, 1, rows->size, pass->tables[table]) < rows->size)
            return clift_folder_check(p->finish->folder, err);
    }
    return clift_log_progress(p->finish->observer, pass->activity,
                              pass->done + before - pass->samples.first, pass->total, err);
}

clift_status clift_pass_over_notes(const clift_finish *finish, const clift_notes_pass *pass,
                                   clift_error *err)
{
    if (pass->samples.end > finish->samples)
        return clift_notes_end_early(finish, err);
    if (pass->samples.first >= pass->samples.end)
        return CLIFT_OK;

    const int slots = CLIFT_SLOTS_PER_WORKER * finish->threads;
    pass_state p = {finish, pass, finish->marks, calloc(slots, sizeof *p.slots)};
    clift_pipeline pipeline = {0, finish->threads, slots, &p, make_rows, .commit = write_rows};
    if (!p.slots)
        return clift_out_of_memory(err);
    while (p.marks[1].sample <= pass->samples.first)
        p.marks++;
    while (p.marks[pipeline.blocks].sample < pass->samples.end)
        pipeline.blocks++;

    const clift_status status = clift_pipeline_run(&pipeline, err);
    for (slot *s = p.slots; s < p.slots + slots; s++) {
        free(s->notes.data);
        for (int table = 0; table < CLIFT_MOST_NOTED_TABLES; table++)
            clift_memory_stream_close(&s->rows[table]);
    }
    free(p.slots);
    return status;
}
