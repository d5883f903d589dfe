#include "genome/fasta.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/util.h"
#include "genome/bases.h"

enum { QUOTED_MAX = 40 };

typedef struct {
    const clift_fasta_visitor *visitor;
    clift_lines *lines;
    kstring_t header;
    int64_t header_line; /* 0 before the first record */
    bool has_bases;
    uint8_t bases[CLIFT_PIECE_MAX];
} fasta_reader;

static clift_status read_header(fasta_reader *state, clift_piece piece, clift_error *err)
{
    const clift_status status = clift_lines_gather(state->lines, piece, &state->header, err);
    if (status)
        return status;
    char *name = state->header.s + 1;
    name += strspn(name, " \t");
    name[strcspn(name, " \t")] = '\0';
    state->header_line = piece.line;
    state->has_bases = false;
    return state->visitor->begin_record(name, piece.line, state->visitor->context, err);
}

static clift_status fail_text(const fasta_reader *state, clift_piece piece, size_t at,
                              clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "line %" PRId64 ": this is not FASTA: expected %s, but found \"%.*s\"",
                      piece.line, state->header_line ? "bases" : "a header such as >name",
                      (int)CLIFT_MIN(piece.size - at, QUOTED_MAX), piece.text + at);
}

static clift_status read_bases(fasta_reader *state, clift_piece piece, clift_error *err)
{
    const clift_fasta_visitor *visitor = state->visitor;
    for (size_t at = 0; at < piece.size;) {
        if (isblank((unsigned char)piece.text[at])) {
            at++;
            continue;
        }
        const size_t count = clift_encode_bases(piece.text + at, piece.size - at, state->bases);
        if (count == 0 || !state->header_line)
            return fail_text(state, piece, at, err);
        const clift_status status =
            visitor->add_bases(state->bases, count, piece.offset + at, visitor->context, err);
        if (status)
            return status;
        state->has_bases = true;
        at += count;
    }
    return CLIFT_OK;
}

static clift_status read_records(fasta_reader *state, clift_error *err)
{
    clift_piece piece;
    clift_status status;
    while (!(status = clift_lines_next(state->lines, &piece, err)) && piece.text) {
        const bool is_header = piece.starts_line && piece.size > 0 && piece.text[0] == '>';
        if ((status = is_header ? read_header(state, piece, err) : read_bases(state, piece, err)))
            return status;
    }
    if (status || state->has_bases)
        return status;
    if (!state->header_line)
        return clift_fail(err, CLIFT_EFORMAT, "the file is empty: it has no FASTA records");
    return clift_fail(err, CLIFT_EFORMAT,
                      "line %" PRId64 ": the last record, %.100s, has no bases; the file may be "
                      "truncated",
                      state->header_line, state->header.s);
}

clift_status clift_fasta_read(const char *path, const clift_fasta_visitor *visitor,
                              clift_error *err)
{
    fasta_reader *state = calloc(1, sizeof *state);
    if (!state)
        return clift_out_of_memory(err);
    state->visitor = visitor;
    clift_status status = clift_lines_open(path, &state->lines, err);
    if (!status) {
        clift_lines_watch(state->lines, visitor->observer, "reading a FASTA file");
        status = read_records(state, err);
    }
    clift_lines_close(state->lines);
    ks_free(&state->header);
    free(state);
    return status;
}
