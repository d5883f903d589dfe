/* The strongest variants of a finished run, which a second job explains in a subfolder. */
#ifndef CLIFT_JOBS_VARIANTS_STRONGEST_H
#define CLIFT_JOBS_VARIANTS_STRONGEST_H

#include <jansson.h>

#include "genome/variant.h"

/** Reads a table of scores. A variant that has several rows counts once, by its strongest.
 *  @param abs_logfc whether to rank by that column, or by the magnitude of logfc. They differ for
 *  folds that disagree in sign.
 *  @param out a set, which is an object with a key for each variant. */
CLIFT_NODISCARD clift_status clift_choose_strongest(const char *folder, const char *table,
                                                    bool abs_logfc, size_t count,
                                                    const clift_observer *observer, json_t **out,
                                                    clift_error *err);

/** The variant's key in that set, to be freed. Null if memory runs out. */
char *clift_variant_key(const clift_variant *variant, const char *contig);

#endif
