/* Lists are files that are known before any work, such as skipped.tsv. They are published with the
 * results unless the name begins with a dot, and their checksum identifies the job's samples. They
 * are kept in temporary files until the run has its output folder. */
#ifndef CLIFT_RUN_LISTS_H
#define CLIFT_RUN_LISTS_H

#include <jansson.h>
#include <stdio.h>

#include "clift/status.h"

enum { CLIFT_MAX_LISTS = 16 };

/** Starts as {0}. */
typedef struct {
    const char *names[CLIFT_MAX_LISTS];
    FILE *files[CLIFT_MAX_LISTS];
    int count;
} clift_lists;

/** `name` must outlive the lists. They own the stream, whose writes need no checks. */
CLIFT_NODISCARD clift_status clift_lists_add(clift_lists *lists, const char *name, FILE **out,
                                             clift_error *err);

/** Ends the writing, and continues `crc` over every list. Those that match the extended glob
 *  `saved`, unless it is null, are read from `folder` instead if they are there. */
CLIFT_NODISCARD clift_status clift_lists_checksum(const clift_lists *lists, const char *folder,
                                                  const char *saved, uint32_t *crc,
                                                  clift_error *err);
/** Continues `crc` over one saved list. */
CLIFT_NODISCARD clift_status clift_saved_list_checksum(const char *folder, const char *name,
                                                       uint32_t *crc, clift_error *err);

/** Copies the lists into `folder`, each atomically. */
CLIFT_NODISCARD clift_status clift_lists_save(const clift_lists *lists, const char *folder,
                                              clift_error *err);
/** An array. Null if memory runs out. */
json_t *clift_lists_names(const clift_lists *lists);
void clift_lists_release(clift_lists *lists);

#endif
