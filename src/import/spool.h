/* Files taken from an archive, end to end in one nameless file under TMPDIR. However the process
 * ends, nothing is left there. */
#ifndef CLIFT_IMPORT_SPOOL_H
#define CLIFT_IMPORT_SPOOL_H

#include "base/allocations.h"
#include "base/paths.h"

typedef struct {
    const char *path;
    uint64_t start, size;
} clift_spooled_file;

/** Starts as {0}. */
typedef struct {
    FILE *stream;
    uint64_t size;
    clift_spooled_file *files;
    int count;
    clift_allocations paths;
} clift_spool;

/** Adds an empty file, to which clift_spool_write appends. */
CLIFT_NODISCARD clift_status clift_spool_add(clift_spool *spool, const char *path,
                                             clift_error *err);
CLIFT_NODISCARD clift_status clift_spool_write(clift_spool *spool, const void *bytes, size_t size,
                                               clift_error *err);

/** Null if there is no such file. */
const clift_spooled_file *clift_spool_find(const clift_spool *spool, const char *path);
/** A folder exists if a file's path runs through it. */
clift_path_kind clift_spool_probe(const clift_spool *spool, const char *path);

void clift_spool_release(clift_spool *spool);

#endif
