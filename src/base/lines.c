#include "base/lines.h"

#include <errno.h>
#include <htslib/hfile.h>
#include <htslib/hts_log.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/read_error.h"
#include "base/text.h"
#include "base/util.h"

struct clift_lines {
    BGZF *file;
    const clift_observer *observer;
    const char *activity;
    size_t file_size; /* 0 for a pipe */
    int64_t line;
    int64_t offset;    /* of the buffer, in the inflated file */
    size_t next, size; /* in the buffer */
    bool within_line, after_return;
    char buffer[CLIFT_PIECE_MAX + 1];
};

clift_status clift_hfile_open(const char *path, hFILE **out, clift_error *err)
{
    int descriptor;
    const clift_status status = clift_descriptor_open(path, &descriptor, err);
    if (status)
        return status;
    hts_set_log_level(HTS_LOG_OFF); /* it would print the failures that it also returns */
    if ((*out = hdopen(descriptor, "r")))
        return CLIFT_OK;
    close(descriptor);
    return clift_out_of_memory(err);
}

clift_status clift_bgzf_open(const char *path, BGZF **out, clift_error *err)
{
    hFILE *file;
    *out = NULL;
    const clift_status status = clift_hfile_open(path, &file, err);
    if (status || (*out = bgzf_hopen(file, "r")))
        return status;
    hclose_abruptly(file);
    return clift_fail_to_read(err);
}

void clift_bgzf_close(BGZF *file)
{
    if (!file)
        return;
    hclearerr(file->fp); /* or htslib returns early, and keeps its buffers */
    bgzf_close(file);
}

clift_status clift_lines_open(const char *path, clift_lines **out, clift_error *err)
{
    clift_lines *lines = *out = calloc(1, sizeof *lines);
    if (!lines)
        return clift_out_of_memory(err);
    struct stat info = {0};
    clift_status status = clift_bgzf_open(path, &lines->file, err);
    if (!status && !clift_is_standard_input(path) && stat(path, &info))
        status = clift_fail_to_read(err);
    if (status) {
        clift_lines_close(lines);
        *out = NULL;
        return status;
    }
    lines->file_size = info.st_size;
    return CLIFT_OK;
}

void clift_lines_watch(clift_lines *lines, const clift_observer *observer, const char *activity)
{
    lines->observer = observer;
    lines->activity = activity;
}

void clift_lines_close(clift_lines *lines)
{
    if (!lines)
        return;
    clift_bgzf_close(lines->file);
    free(lines);
}

static clift_status fail_binary(const char *head, clift_error *err)
{
    static const char *const FORMATS[][2] = {
        {"\x43\x27\x41\x1a", "this is a 2bit file; convert it with twoBitToFa"},
        {"\xeb\xf2\x89\x87", "this is a bigBed file; convert it with bigBedToBed"},
        {"PK\3\4", "this is a spreadsheet or a zip archive; save it as text, or unpack it"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(FORMATS); i++)
        if (clift_has_prefix(head, FORMATS[i][0]))
            return clift_fail(err, CLIFT_EFORMAT, "%s", FORMATS[i][1]);
    return clift_fail(err, CLIFT_EFORMAT,
                      "this is UTF-16 or binary data; save it as UTF-8 text, plain or gzipped");
}

static clift_status refill(clift_lines *lines, clift_error *err)
{
    BGZF *file = lines->file;
    const size_t done = htell(file->fp);
    if (clift_log_progress(lines->observer, lines->activity, done,
                           CLIFT_MAX(done, lines->file_size), err))
        return CLIFT_ESTOPPED;
    const ssize_t size = bgzf_read(file, lines->buffer, CLIFT_PIECE_MAX);
    if (herrno(file->fp)) {
        errno = herrno(file->fp);
        return clift_fail_to_read(err);
    }
    /* Only its empty last block tells a whole bgzip file from one cut between blocks. */
    const bool is_bgzip = file->is_compressed && !file->is_gzip;
    if (size < 0 || (size == 0 && is_bgzip && !file->last_block_eof))
        return clift_fail(err, CLIFT_EFORMAT,
                          "the compressed data are truncated or damaged; copy the file again");
    if (memchr(lines->buffer, 0, size))
        return fail_binary(lines->buffer, err);
    lines->offset += lines->size;
    lines->next = 0;
    lines->size = size;
    lines->buffer[size] = '\0';
    return CLIFT_OK;
}

/* Afterwards the buffer is empty only at the end of the file. */
static clift_status advance_to_text(clift_lines *lines, clift_error *err)
{
    clift_status status;
    if (lines->next == lines->size && (status = refill(lines, err)))
        return status;
    const bool completes_crlf = lines->after_return && lines->buffer[lines->next] == '\n';
    lines->after_return = false;
    return completes_crlf && ++lines->next == lines->size ? refill(lines, err) : CLIFT_OK;
}

clift_status clift_lines_next(clift_lines *lines, clift_piece *piece, clift_error *err)
{
    *piece = (clift_piece){.ends_line = true};
    const clift_status status = advance_to_text(lines, err);
    if (status || (lines->size == 0 && !lines->within_line))
        return status;

    if ((piece->starts_line = !lines->within_line)) {
        lines->line++;
        /* On any line, since files get concatenated. */
        lines->next += clift_byte_order_mark(lines->buffer + lines->next);
    }
    piece->text = lines->buffer + lines->next;
    piece->size = strcspn(piece->text, "\r\n");
    piece->line = lines->line;
    piece->offset = lines->offset + lines->next;

    const char ending = piece->text[piece->size];
    piece->ends_line = ending || lines->size == 0;
    lines->next += piece->size + (ending != '\0');
    lines->within_line = !piece->ends_line;
    lines->after_return = ending == '\r';
    return CLIFT_OK;
}

clift_status clift_lines_gather(clift_lines *lines, clift_piece piece, kstring_t *text,
                                clift_error *err)
{
    ks_clear(text);
    while (piece.text) {
        if (text->l + piece.size > CLIFT_LINE_MAX)
            return clift_fail(err, CLIFT_EFORMAT,
                              "line %lld has over %d MiB; is this the right file?",
                              (long long)piece.line, CLIFT_LINE_MAX >> 20);
        if (kputsn(piece.text, piece.size, text) < 0)
            return clift_out_of_memory(err);
        if (piece.ends_line)
            break;
        const clift_status status = clift_lines_next(lines, &piece, err);
        if (status)
            return status;
    }
    return CLIFT_OK;
}
