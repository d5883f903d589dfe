/* TensorFlow checkpoints: PREFIX.index and its shards, PREFIX.data-00000-of-00001 and so on.
 * Messages name those files without their folder. An open bundle may be read from any thread. */
#ifndef CLIFT_IMPORT_TENSORFLOW_BUNDLE_H
#define CLIFT_IMPORT_TENSORFLOW_BUNDLE_H

#include <stddef.h>
#include <stdint.h>

#include "import/spool.h"

typedef struct clift_bundle clift_bundle;

enum { CLIFT_BUNDLE_MAX_RANK = 8 };

/** TensorFlow's DataType numbers. An entry may have others. */
enum {
    CLIFT_BUNDLE_FLOAT32 = 1,
    CLIFT_BUNDLE_FLOAT64 = 2,
    CLIFT_BUNDLE_STRING = 7,
    CLIFT_BUNDLE_INT64 = 9,
    CLIFT_BUNDLE_BFLOAT16 = 14,
    CLIFT_BUNDLE_FLOAT16 = 19
};

/** Lives as long as its bundle. */
typedef struct {
    char *key;
    int dtype, rank;
    int64_t dims[CLIFT_BUNDLE_MAX_RANK];
    int shard;
    int64_t offset, size; /* bytes */
    uint32_t crc;         /* masked */
} clift_bundle_entry;

/** Checks the index's CRCs, and that each shard is as long as its tensors need. */
CLIFT_NODISCARD clift_status clift_bundle_open(const clift_spool *spool, const char *prefix,
                                               clift_bundle **out, clift_error *err);
/** Accepts null. */
void clift_bundle_close(clift_bundle *bundle);

/** All entries, sorted by key. */
const clift_bundle_entry *clift_bundle_entries(const clift_bundle *bundle, size_t *count);
/** Null if there is none. */
const clift_bundle_entry *clift_bundle_find(const clift_bundle *bundle, const char *key);
/** Null if its files are on disk. */
const clift_spool *clift_bundle_spool(const clift_bundle *bundle);
/** The path of the index for 0, then those of the shards, then null. */
const char *clift_bundle_path(const clift_bundle *bundle, int number);

/** Reads a float32 tensor of `count` values, and checks its CRC. */
CLIFT_NODISCARD clift_status clift_bundle_read_floats(const clift_bundle *bundle,
                                                      const clift_bundle_entry *entry,
                                                      float *values, size_t count,
                                                      clift_error *err);
/** The same for a tensor of any floating-point type. */
CLIFT_NODISCARD clift_status clift_bundle_read_as_floats(const clift_bundle *bundle,
                                                         const clift_bundle_entry *entry,
                                                         float *values, size_t count,
                                                         clift_error *err);
/** Reads a scalar int64 tensor, and checks its CRC. */
CLIFT_NODISCARD clift_status clift_bundle_read_integer(const clift_bundle *bundle,
                                                       const clift_bundle_entry *entry,
                                                       int64_t *value, clift_error *err);
/** Reads a scalar string tensor, and checks its CRC. The caller frees `*bytes`. */
CLIFT_NODISCARD clift_status clift_bundle_read_string(const clift_bundle *bundle,
                                                      const clift_bundle_entry *entry,
                                                      uint8_t **bytes, size_t *size,
                                                      clift_error *err);

#endif
