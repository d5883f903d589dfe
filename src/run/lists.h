/* A job's lists wait in temporary files until the output folder is known to want them. */
#ifndef CLIFT_RUN_LISTS_H
#define CLIFT_RUN_LISTS_H

#include "run/runner.h"

enum { CLIFT_MAX_LISTS = 16 };

/** Starts as {0}. */
struct clift_lists {
    char *names[CLIFT_MAX_LISTS];
    FILE *files[CLIFT_MAX_LISTS];
    int count;
};

/** Ends the writing, and continues `crc` over every list. */
CLIFT_NODISCARD clift_status clift_lists_seal(clift_lists *lists, uint32_t *crc, clift_error *err);

/** Copies the lists into `folder`, for good, and adds their names to `names`. */
CLIFT_NODISCARD clift_status clift_lists_save(const clift_lists *lists, const char *folder,
                                              json_t *names, clift_error *err);

void clift_lists_release(clift_lists *lists);

#endif
