/* Reading chrom.sizes: a contig's name and length on each line. A .fai is of that form too. */
#ifndef CLIFT_GENOME_SIZES_H
#define CLIFT_GENOME_SIZES_H

#include <stdint.h>

#include "clift/status.h"

/** The name lasts until the visitor returns. A failure ends the reading. */
typedef clift_status clift_size_visitor(const char *name, int64_t length, void *context,
                                        clift_error *err);

/** Visits each contig in order. A file without one is an error. Errors, the visitor's too, get the
 *  path and the line number. */
CLIFT_NODISCARD clift_status clift_sizes_read(const char *path, clift_size_visitor *visit,
                                              void *context, clift_error *err);

#endif
