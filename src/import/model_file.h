/* Opening the files of a model. Messages leave it to the caller to name the file. */
#ifndef CLIFT_IMPORT_MODEL_FILE_H
#define CLIFT_IMPORT_MODEL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

typedef struct {
    FILE *stream;
    int64_t size;
    char head[512]; /* the first bytes, then zeros; the last is always zero */
} clift_model_file;

/** Refuses what stands in for a file that never arrived: an empty file, a Git LFS pointer or an
 *  HTML page. Close `file` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_model_file_open(const char *path, clift_model_file *file,
                                                   clift_error *err);
void clift_model_file_close(clift_model_file *file);

/** Any thread may call this at any time. */
CLIFT_NODISCARD clift_status clift_model_file_read(const clift_model_file *file, int64_t offset,
                                                   void *data, size_t size, clift_error *err);

/** The whole file and a terminator, which `size` leaves out. The caller frees `*content`. */
CLIFT_NODISCARD clift_status clift_model_file_load(const char *path, char **content, size_t *size,
                                                   clift_error *err);

/** Whether the folder has such a file, which `info` then describes. */
bool clift_stat_within(const char *folder, const char *name, struct stat *info);

/** Like asprintf, but gives null when out of memory. */
CLIFT_PRINTF(1) char *clift_import_format(const char *format, ...);

static inline bool clift_has_prefix(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

/** The first `length` bytes of `path` without their last slashes, or "." if there are none. The
 *  caller frees it; null when out of memory. */
char *clift_folder_path(const char *path, size_t length);

#define CLIFT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/** Ends a message about a damaged file. */
#define CLIFT_FETCH_AGAIN "; copy or download it again"

#endif
