/* Opening and reading files. Messages leave it to the caller to name the file. */
#ifndef CLIFT_BASE_FILE_H
#define CLIFT_BASE_FILE_H

#include <stdio.h>

#include "base/buffer.h"

/** Ends a message about a damaged file. */
#define CLIFT_FETCH_AGAIN "; copy or download it again"

/** A regular file, which any thread may read at any offset. All zeros is a closed one. */
typedef struct {
    FILE *stream;
    uint64_t size;
    int cause; /* the errno if opening failed; 0 if it is not a regular file */
} clift_file;

/** Close `file` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_file_open(const char *path, clift_file *file, clift_error *err);
void clift_file_close(clift_file *file);

/** @return CLIFT_EFORMAT if the file ends first. */
CLIFT_NODISCARD clift_status clift_file_read(const clift_file *file, uint64_t offset, void *data,
                                             size_t size, clift_error *err);
/** The same, but the bytes become the content of `buffer`, with a terminator after them. */
CLIFT_NODISCARD clift_status clift_file_fill(const clift_file *file, uint64_t offset, uint64_t size,
                                             clift_buffer *buffer, clift_error *err);

/** Whether a path is "-". */
bool clift_is_standard_input(const char *path);
/** Opens a local file, a pipe or standard input for reading. URLs, which libraries would fetch, are
 *  refused. */
CLIFT_NODISCARD clift_status clift_descriptor_open(const char *path, int *descriptor,
                                                   clift_error *err);

/** Makes what is left of `content` the file "folder/name", synced and all at once. A kill may leave
 *  "name.new" behind. */
CLIFT_NODISCARD clift_status clift_replace_file(const char *folder, const char *name, FILE *content,
                                                clift_error *err);

/** Creates a nameless file in `folder`, to be written and read back. Null, with errno set, on
 * failure. */
FILE *clift_temporary_create(const char *folder);
/** The same in clift_temporary_folder(). */
CLIFT_NODISCARD clift_status clift_temporary_open(FILE **out, clift_error *err);
/** Reports any failed write. Call it before reading. */
CLIFT_NODISCARD clift_status clift_temporary_flush(FILE *file, clift_error *err);
CLIFT_NODISCARD clift_status clift_temporary_read(FILE *file, uint64_t offset, void *data,
                                                  size_t size, clift_error *err);

#endif
