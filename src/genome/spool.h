/* Bases kept in a temporary file, two to a byte, for input that cannot be read at an offset. */
#ifndef CLIFT_GENOME_SPOOL_H
#define CLIFT_GENOME_SPOOL_H

#include <stdint.h>
#include <stdio.h>

#include "clift/status.h"

/** Starts zeroed, with a file from clift_temporary_open. */
typedef struct {
    FILE *file;
    int64_t count;
    uint8_t unpaired; /* the last base, while the count is odd */
} clift_base_spool;

CLIFT_NODISCARD clift_status clift_base_spool_append(clift_base_spool *spool, const uint8_t *bases,
                                                     size_t count, clift_error *err);
/** Ends the appending. Any number of threads may then read. */
CLIFT_NODISCARD clift_status clift_base_spool_finish(clift_base_spool *spool, clift_error *err);
CLIFT_NODISCARD clift_status clift_base_spool_read(const clift_base_spool *spool, int64_t start,
                                                   size_t count, uint8_t *bases, clift_error *err);
void clift_base_spool_close(clift_base_spool *spool);

#endif
