/* The lines of a text file or pipe: plain, gzip or bgzip; ended by LF, CRLF or CR. A line may be a
 * whole chromosome, so it comes in pieces. Callers add the path to an error. */
#ifndef CLIFT_BASE_LINES_H
#define CLIFT_BASE_LINES_H

#include <htslib/bgzf.h>
#include <htslib/kstring.h>
#include <stdbool.h>
#include <stdint.h>

#include "clift/observer.h"

/** As clift_descriptor_open, but for htslib. */
CLIFT_NODISCARD clift_status clift_hfile_open(const char *path, struct hFILE **out,
                                              clift_error *err);
/** The same, but gzip and bgzip are inflated. Anything else passes through. */
CLIFT_NODISCARD clift_status clift_bgzf_open(const char *path, BGZF **out, clift_error *err);
void clift_bgzf_close(BGZF *file);

enum { CLIFT_PIECE_MAX = 1 << 16, CLIFT_LINE_MAX = 1 << 26 };

typedef struct clift_lines clift_lines;

typedef struct {
    const char *text; /* without line end, byte-order mark or terminator; null at the file's end */
    size_t size;
    int64_t line;   /* from 1 */
    int64_t offset; /* of the text, in the inflated file */
    bool starts_line, ends_line;
} clift_piece;

CLIFT_NODISCARD clift_status clift_lines_open(const char *path, clift_lines **out,
                                              clift_error *err);
void clift_lines_close(clift_lines *lines);

/** For a file that may be large: reports the bytes read to the observer, which may be null. */
void clift_lines_watch(clift_lines *lines, const clift_observer *observer, const char *activity);

/** The piece lasts until the next call. Truncated gzip, UTF-16 and binary data are errors. */
CLIFT_NODISCARD clift_status clift_lines_next(clift_lines *lines, clift_piece *piece,
                                              clift_error *err);

/** Replaces `text` with the piece just read and the rest of its line, up to CLIFT_LINE_MAX. */
CLIFT_NODISCARD clift_status clift_lines_gather(clift_lines *lines, clift_piece piece,
                                                kstring_t *text, clift_error *err);

#endif
