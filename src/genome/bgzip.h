/* Reading a bgzip file at any offset, by its .gzi. Any thread may read, and none waits for another.
 *
 * htslib's reader serves one thread at a time. Its bgzf_useek() also aborts on an offset past the
 * last block, which is just what a stale index asks for. */
#ifndef CLIFT_GENOME_BGZIP_H
#define CLIFT_GENOME_BGZIP_H

#include <sys/types.h>

#include "base/file.h"

typedef struct clift_bgzip clift_bgzip;

/** `file` is the one at `path`, and must outlive the result. Without a .gzi, that is null. */
CLIFT_NODISCARD clift_status clift_bgzip_open(const clift_file *file, const char *path,
                                              clift_bgzip **out, clift_error *err);
void clift_bgzip_close(clift_bgzip *reader);

/** As pread(), with offsets into the inflated data. Damage gives -1 without setting errno. */
ssize_t clift_bgzip_read(clift_bgzip *reader, void *data, size_t size, uint64_t offset);

#endif
