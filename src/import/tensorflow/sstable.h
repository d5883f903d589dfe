/* The sorted key-value table, in LevelDB's format, that indexes a checkpoint. */
#ifndef CLIFT_IMPORT_TENSORFLOW_SSTABLE_H
#define CLIFT_IMPORT_TENSORFLOW_SSTABLE_H

#include "base/error.h"
#include "base/little_endian.h"

/** `key` lasts for the call; `value` lies in the table. */
typedef clift_status clift_sstable_visitor(void *context, const char *key, clift_cursor value,
                                           clift_error *err);

/** Visits the entries in stored order, checking the CRC of each block. Stops at a failure. */
CLIFT_NODISCARD clift_status clift_sstable_walk(const void *table, size_t size,
                                                clift_sstable_visitor *visit, void *context,
                                                clift_error *err);

#endif
