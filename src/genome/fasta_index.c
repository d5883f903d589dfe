/* htslib's faidx trusts an index, and returns the wrong bases from a stale one. */
#include "genome/fasta_index.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/read_error.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/util.h"
#include "genome/bases.h"

enum { HEADER_MAX = 1 << 16, LINE_END_MAX = 256 };
static const char WHITE_SPACE[] = " \t\r\n";

clift_status clift_fasta_index_add(clift_fasta_index *index, clift_contig contig,
                                   clift_fasta_layout layout, clift_error *err)
{
    if (index->count == INT_MAX)
        return clift_fail(err, CLIFT_EFORMAT, "too many contigs");
    if (!CLIFT_GROW(index->contigs, index->count) || !CLIFT_GROW(index->layouts, index->count) ||
        !(contig.name = strdup(contig.name)))
        return clift_out_of_memory(err);
    index->contigs[index->count] = contig;
    index->layouts[index->count++] = layout;
    return CLIFT_OK;
}

void clift_fasta_index_clear(clift_fasta_index *index)
{
    for (int i = 0; i < index->count; i++)
        free((char *)index->contigs[i].name);
    free(index->contigs);
    free(index->layouts);
    *index = (clift_fasta_index){0};
}

int64_t clift_fasta_layout_offset(const clift_fasta_layout *layout, int64_t position)
{
    const int64_t lines = layout->line_bases ? position / layout->line_bases : 0;
    return layout->offset + position + lines * (layout->line_bytes - layout->line_bases);
}

static int64_t line_remainder(const clift_fasta_layout *layout, int64_t position)
{
    return layout->line_bases ? layout->line_bases - position % layout->line_bases : INT64_MAX;
}

/* Fails unless there are bases and white space just where the layout says. */
static bool read_bases(const clift_fasta_layout *layout, clift_seekable *fasta, int64_t position,
                       size_t count, uint8_t *bases)
{
    char text[8192];
    const int64_t end = clift_fasta_layout_offset(layout, position + count - 1) + 1;
    for (int64_t offset = clift_fasta_layout_offset(layout, position); offset < end;) {
        const int64_t size = CLIFT_MIN(end - offset, (int64_t)sizeof text);
        if (clift_seekable_read(fasta, text, size, offset) != size)
            return false;
        for (int64_t at = 0; at < size;) {
            if (offset + at < clift_fasta_layout_offset(layout, position)) {
                if (!isspace((unsigned char)text[at++]))
                    return false;
                continue;
            }
            const size_t run = CLIFT_MIN(size - at, line_remainder(layout, position));
            if (clift_encode_bases(text + at, run, bases) != run)
                return false;
            at += run, position += run, bases += run;
        }
        offset += size;
    }
    return true;
}

clift_status clift_fasta_layout_read(const clift_fasta_layout *layout, clift_seekable *fasta,
                                     int64_t start, size_t count, uint8_t *bases, clift_error *err)
{
    errno = 0;
    if (read_bases(layout, fasta, start, count, bases))
        return CLIFT_OK;
    if (clift_read_has_failed())
        return clift_fail_to_read(err);
    return clift_fail(
        err, CLIFT_EFORMAT,
        "found no bases where the index puts them: the file is damaged, or has changed since "
        "it was indexed");
}

static clift_status add_entry(const clift_text_row *row, void *index, clift_error *err)
{
    clift_contig contig = {.name = row->fields[0]};
    clift_fasta_layout layout;
    int64_t *numbers[] = {&contig.length, &layout.offset, &layout.line_bases, &layout.line_bytes};
    bool valid = true;
    for (size_t i = 0; i < CLIFT_COUNT(numbers); i++)
        valid &= clift_parse_whole(row->fields[i + 1], numbers[i]) && *numbers[i] >= 0;
    const int64_t line_end = layout.line_bytes - layout.line_bases;
    if (!valid || line_end < 0 || line_end > LINE_END_MAX)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "the entry is damaged; delete the index, or remake it with samtools faidx");
    return clift_fasta_index_add(index, contig, layout, err);
}

/* Whether [from, to) is this contig's header line, with nothing but white space around it. */
static bool is_header_at(clift_seekable *fasta, int64_t from, int64_t to, const char *name,
                         char *text)
{
    const int64_t size = to - from;
    if (size <= 0 || size > HEADER_MAX || clift_seekable_read(fasta, text, size, from) != size)
        return false;
    text[size] = '\0';
    const char *at = text + clift_byte_order_mark(text);
    at += strspn(at, WHITE_SPACE);
    if (*at++ != '>')
        return false;
    at += strspn(at, " \t");
    if (strcspn(at, WHITE_SPACE) != strlen(name) || strncmp(at, name, strlen(name)) != 0)
        return false;
    at += strcspn(at, "\r\n");
    return *at && !at[strspn(at, WHITE_SPACE)];
}

/* Reads the contig's ends, and across its first and last line break. */
static bool has_layout(clift_seekable *fasta, const clift_fasta_layout *layout, int64_t length)
{
    uint8_t bases[2];
    if (length == 0)
        return true;
    const int64_t width = layout->line_bases;
    const bool is_wrapped = width > 0 && length > width;
    return read_bases(layout, fasta, 0, 1, bases) &&
           (!is_wrapped ||
            (read_bases(layout, fasta, width - 1, 2, bases) &&
             read_bases(layout, fasta, (length - 1) / width * width - 1, 2, bases))) &&
           read_bases(layout, fasta, length - 1, 1, bases);
}

static clift_status fail_stale(const char *path, const char *where, clift_error *err)
{
    if (clift_read_has_failed())
        return clift_fail_to_read(err);
    return clift_fail(err, CLIFT_EFORMAT,
                      "its index %s does not match the FASTA at %.100s: the FASTA is truncated or "
                      "has changed; if it is whole, delete the index or remake it with samtools "
                      "faidx",
                      path, where);
}

/* The index must account for the whole file: one contig's end is followed by the next header. */
static clift_status verify(const clift_fasta_index *index, const char *path, clift_seekable *fasta,
                           char *text, clift_error *err)
{
    int64_t end = 0;
    errno = 0;
    for (int i = 0; i < index->count; i++) {
        const clift_contig *contig = &index->contigs[i];
        const clift_fasta_layout *layout = &index->layouts[i];
        if (!is_header_at(fasta, end, layout->offset, contig->name, text) ||
            !has_layout(fasta, layout, contig->length))
            return fail_stale(path, contig->name, err);
        end = contig->length ? clift_fasta_layout_offset(layout, contig->length - 1) + 1
                             : layout->offset;
    }
    const ssize_t rest = clift_seekable_read(fasta, text, HEADER_MAX, end);
    text[CLIFT_MAX(rest, 0)] = '\0';
    if (index->count == 0 || (ssize_t)strspn(text, WHITE_SPACE) != rest)
        return fail_stale(path, "its end", err);
    return CLIFT_OK;
}

clift_status clift_fasta_index_load(clift_fasta_index *index, const char *path,
                                    clift_seekable *fasta, clift_error *err)
{
    clift_status status = clift_text_table_read(path, add_entry, index, err);
    if (status)
        return clift_wrap(err, status, "its index %s", path);
    char *text = malloc(HEADER_MAX + 1);
    status = text ? verify(index, path, fasta, text, err) : clift_out_of_memory(err);
    free(text);
    return status;
}
