#include "run/journal_reading.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/pipeline.h"

typedef struct {
    clift_buffer bytes;
    size_t accepted; /* of those bytes, the entries that passed */
} slot;

typedef struct {
    clift_journal *journal;
    const clift_journal_reader *reader;
    const clift_journal_place *starts; /* of each run, and of whatever follows the last */
    slot *slots;
    bool has_ended;
} reading;

static clift_status check_run(void *context, size_t run, int worker, int place, clift_error *err)
{
    (void)worker;
    const reading *r = context;
    const clift_journal_reader *reader = r->reader;
    slot *s = &r->slots[place];
    clift_status status =
        clift_journal_load(r->journal, r->starts[run], r->starts[run + 1], &s->bytes, err);
    clift_cursor rest = {s->bytes.data, .left = s->bytes.size};

    if (reader->is_last) /* or one thread would free them all, on deleting the file */
        posix_fadvise(fileno(r->journal->saved.stream), (off_t)r->starts[run].offset,
                      (off_t)s->bytes.size, POSIX_FADV_DONTNEED);
    s->accepted = 0;
    for (bool accepted = true; !status && accepted && rest.left;) {
        const clift_entry entry = clift_journal_take_entry(r->journal, &rest, &accepted);
        if (accepted && reader->check)
            status = reader->check(reader->context, entry.samples, entry.crc_share, &accepted, err);
        if (accepted)
            s->accepted = s->bytes.size - rest.left;
    }
    return status;
}

static clift_status visit_run(void *context, size_t run, int place, clift_error *err)
{
    (void)run;
    reading *r = context;
    const slot *s = &r->slots[place];
    clift_cursor rest = {s->bytes.data, .left = s->accepted};

    while (rest.left) {
        const clift_entry entry = clift_journal_take_entry(r->journal, &rest, NULL);
        clift_status status;
        if ((status = r->reader->visit(r->reader->context, entry, err)) ||
            (status = clift_journal_advance(r->journal, &entry, err)))
            return status;
    }
    r->has_ended = s->accepted < s->bytes.size;
    return r->has_ended ? clift_fail(err, CLIFT_ESTOPPED, "no more entries") : CLIFT_OK;
}

clift_status clift_journal_read(clift_journal *journal, clift_journal_outline outline,
                                const clift_journal_reader *reader, clift_error *err)
{
    const int slots = CLIFT_SLOTS_PER_WORKER * reader->threads;
    const size_t runs = outline.count ? outline.count - 1 : 0;
    reading r = {journal, reader, outline.places, .slots = calloc(slots, sizeof *r.slots)};

    if (!r.slots)
        return clift_out_of_memory(err);
    const clift_status status = clift_pipeline_run(
        &(clift_pipeline){runs, reader->threads, slots, &r, check_run, .commit = visit_run}, err);
    for (int i = 0; i < slots; i++)
        free(r.slots[i].bytes.data);
    free(r.slots);
    return r.has_ended ? CLIFT_OK : status;
}
