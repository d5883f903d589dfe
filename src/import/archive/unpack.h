/* Taking models out of an archive, into a spool. Messages leave out the
 * archive's own path. */
#ifndef CLIFT_IMPORT_ARCHIVE_UNPACK_H
#define CLIFT_IMPORT_ARCHIVE_UNPACK_H

#include "import/archive/choice.h"
#include "import/spool.h"

/** Starts as {0}. */
typedef struct {
    clift_spool spool;
    clift_packed_model *models; /* the chosen ones first */
    int count, chosen;
    clift_allocations memory; /* of their names and paths */
} clift_unpacked;

/** Unpacks the models that `pattern` chooses; null chooses the default. Chooses none, and succeeds,
 *  if `path` is not an archive. Release `unpacked` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_unpack(const char *path, const char *pattern,
                                          clift_unpacked *unpacked, clift_error *err);

/** The same, but it only lists the models, sorted by name, and writes nothing. */
CLIFT_NODISCARD clift_status clift_unpack_names(const char *path, clift_unpacked *unpacked,
                                                clift_error *err);

void clift_unpacked_release(clift_unpacked *unpacked);

#endif
