#include "genome/variant_spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/util.h"

enum { LONGEST_TEXT = 255 };

/* The strings follow it, each with its terminator. */
typedef struct {
    int64_t line, has_position, position;
    size_t size; /* of the strings */
} entry;

#define STRINGS(record)                                                               \
    {                                                                                 \
        &(record).text, &(record).contig, &(record).alleles[0], &(record).alleles[1], \
            &(record).id, &(record).end, &(record).effect_allele                      \
    }

void clift_variant_spool_write(FILE *spool, const clift_variant_record *record)
{
    const char *const *const strings[] = STRINGS(*record);
    entry head = {record->line, record->has_position, record->position, 0};
    size_t lengths[CLIFT_COUNT(strings)];

    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        lengths[i] = i ? strlen(*strings[i]) : strnlen(record->text, LONGEST_TEXT);
        head.size += lengths[i] + 1;
    }
    fwrite_unlocked(&head, sizeof head, 1, spool);
    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        fwrite_unlocked(*strings[i], 1, lengths[i], spool);
        putc_unlocked('\0', spool);
    }
}

static clift_variant_record unpack(entry head, const char *text)
{
    clift_variant_record record = {
        .line = head.line, .has_position = head.has_position, .position = head.position};
    const char **const strings[] = STRINGS(record);

    for (size_t i = 0; i < CLIFT_COUNT(strings); i++) {
        *strings[i] = text;
        text += strlen(text) + 1;
    }
    return record;
}

clift_status clift_variant_spool_read(FILE *spool, clift_variant_visitor *visit, void *context,
                                      clift_error *err)
{
    clift_buffer text = {0};
    clift_status status = clift_temporary_flush(spool, err);
    bool is_readable = !status && !fseek(spool, 0, SEEK_SET);

    for (entry head; is_readable && !status && fread(&head, sizeof head, 1, spool);)
        if (!(status = clift_buffer_resize(&text, head.size, err)) &&
            (is_readable = fread(text.data, head.size, 1, spool))) {
            const clift_variant_record record = unpack(head, (const char *)text.data);
            status = visit(&record, context, err);
        }
    if (!status && (!is_readable || ferror(spool)))
        status = clift_read_failed("a temporary file", errno, err);
    free(text.data);
    return status;
}
