#include "genome/variant_spool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/pipeline.h"
#include "base/util.h"

enum { LONGEST_TEXT = 255, BLOCK_RECORDS = 256 };

/* The strings follow it, each with its terminator. */
typedef struct {
    int64_t line, has_position, position, contig;
    size_t size; /* of the strings */
} entry;

#define STRINGS(record)                                                               \
    {                                                                                 \
        &(record).text, &(record).contig, &(record).alleles[0], &(record).alleles[1], \
            &(record).id, &(record).end, &(record).effect_allele, &(record).kept      \
    }

clift_status clift_variant_spool_write(clift_variant_spool *spool,
                                       const clift_variant_record *record, int contig,
                                       clift_error *err)
{
    const char *const *const strings[] = STRINGS(*record);
    entry head = {record->line, record->has_position, record->position, contig, 0};
    const size_t block = spool->count / BLOCK_RECORDS;
    size_t lengths[CLIFT_COUNT(strings)];

    if (spool->count % BLOCK_RECORDS == 0) {
        if (!CLIFT_GROW(spool->ends, block))
            return clift_out_of_memory(err);
        spool->ends[block] = block ? spool->ends[block - 1] : 0;
    }
    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        lengths[i] = i ? strlen(*strings[i]) : strnlen(record->text, LONGEST_TEXT);
        head.size += lengths[i] + 1;
    }
    fwrite_unlocked(&head, sizeof head, 1, spool->file);
    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        fwrite_unlocked(*strings[i], 1, lengths[i], spool->file);
        putc_unlocked('\0', spool->file);
    }
    spool->ends[block] += sizeof head + head.size;
    spool->count++;
    return CLIFT_OK;
}

void clift_variant_spool_close(clift_variant_spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    free(spool->ends);
}

typedef struct {
    clift_variant_record record;
    int contig;
    size_t bases_at; /* in the slot's bases; 0 if it has none */
} placed_record;

/* The records of a block that are to be visited. */
typedef struct {
    clift_buffer text, bases;
    size_t count;
    placed_record records[BLOCK_RECORDS];
} slot;

typedef struct {
    const clift_variant_spool *spool;
    const clift_variant_pass *pass;
    slot *slots;
} reading;

/* @return where the next record begins. */
static const char *unpack(const char *text, placed_record *placed)
{
    entry head;
    memcpy(&head, text, sizeof head);
    text += sizeof head;
    *placed = (placed_record){
        {.line = head.line, .has_position = head.has_position, .position = head.position},
        .contig = (int)head.contig};
    const char **const strings[] = STRINGS(placed->record);

    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        *strings[i] = text;
        text += strlen(text) + 1;
    }
    return text;
}

static clift_status add_number(const clift_variant_pass *pass, const placed_record *placed,
                               clift_status status, clift_error *err)
{
    return status ? clift_wrap(err, status, "%s %" PRId64, pass->unit, placed->record.line)
                  : CLIFT_OK;
}

static clift_status fetch_bases(const clift_variant_pass *pass, placed_record *placed,
                                clift_buffer *bases, clift_error *err)
{
    const clift_variant_record *record = &placed->record;
    const size_t start = bases->size;
    const size_t count = 2 + CLIFT_MAX(strnlen(record->alleles[0], pass->longest),
                                       strnlen(record->alleles[1], pass->longest));

    if (placed->contig < 0 || !record->has_position)
        return CLIFT_OK;
    if (clift_buffer_resize(bases, start + count, err))
        return CLIFT_ENOMEM;
    placed->bases_at = start + 1;
    return clift_genome_fetch(pass->genome, placed->contig, record->position - 1, count,
                              bases->data + start, err);
}

static clift_status load_block(void *context, size_t block, int worker, int place, clift_error *err)
{
    (void)worker;
    const reading *r = context;
    const clift_variant_pass *pass = r->pass;
    slot *s = &r->slots[place];
    const uint64_t start = block ? r->spool->ends[block - 1] : 0;
    const size_t size = r->spool->ends[block] - start;
    clift_status status;

    if ((status = clift_buffer_resize(&s->text, size, err)) ||
        (status = clift_temporary_read(r->spool->file, start, s->text.data, size, err)))
        return status;
    s->count = s->bases.size = 0;
    for (const char *text = (char *)s->text.data, *end = text + size; !status && text < end;) {
        placed_record *placed = &s->records[s->count];
        text = unpack(text, placed);
        if (pass->only_contig >= 0 && placed->contig != pass->only_contig)
            continue;
        s->count++;
        status = add_number(pass, placed, fetch_bases(pass, placed, &s->bases, err), err);
    }
    return status;
}

static clift_status visit_block(void *context, size_t block, int place, clift_error *err)
{
    const reading *r = context;
    const clift_variant_pass *pass = r->pass;
    const slot *s = &r->slots[place];
    clift_status status = clift_log_progress(pass->observer, pass->activity, block * BLOCK_RECORDS,
                                             r->spool->count, err);

    for (const placed_record *p = s->records; !status && p < s->records + s->count; p++) {
        const uint8_t *bases = p->bases_at ? s->bases.data + p->bases_at : NULL;
        status =
            add_number(pass, p, pass->visit(&p->record, p->contig, bases, pass->context, err), err);
    }
    return status;
}

clift_status clift_variant_spool_read(const clift_variant_spool *spool,
                                      const clift_variant_pass *pass, clift_error *err)
{
    const int slots = CLIFT_SLOTS_PER_WORKER * pass->threads;
    reading r = {spool, pass, calloc(slots, sizeof *r.slots)};
    const clift_pipeline pipeline = {CLIFT_CEIL_DIV(spool->count, BLOCK_RECORDS),
                                     pass->threads,
                                     slots,
                                     &r,
                                     load_block,
                                     .commit = visit_block};

    if (!r.slots)
        return clift_out_of_memory(err);
    clift_status status = clift_temporary_flush(spool->file, err);
    if (!status)
        status = clift_pipeline_run(&pipeline, err);
    for (int i = 0; i < slots; i++) {
        free(r.slots[i].text.data);
        free(r.slots[i].bases.data);
    }
    free(r.slots);
    return status;
}
