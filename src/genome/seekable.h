/* Reading at any offset of a plain file, or of a bgzip file that has a .gzi beside it. */
#ifndef CLIFT_GENOME_SEEKABLE_H
#define CLIFT_GENOME_SEEKABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "clift/status.h"

typedef struct clift_seekable clift_seekable;

/** For any other file, or a pipe, succeeds with null and has consumed nothing. */
CLIFT_NODISCARD clift_status clift_seekable_open(const char *path, clift_seekable **out,
                                                 clift_error *err);
void clift_seekable_close(clift_seekable *file);

bool clift_seekable_is_compressed(const clift_seekable *file);

/** As pread(), with offsets into the inflated data. Any thread may call it. */
ssize_t clift_seekable_read(clift_seekable *file, void *data, size_t size, int64_t offset);

#endif
