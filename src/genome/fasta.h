/* Reading a FASTA file from end to end, in constant memory. Callers add the path to an error. */
#ifndef CLIFT_GENOME_FASTA_H
#define CLIFT_GENOME_FASTA_H

#include <stddef.h>
#include <stdint.h>

#include "clift/observer.h"

/** A failure ends the reading. Arguments last until the function returns. */
typedef struct {
    /** `name` is the header's first word. */
    clift_status (*begin_record)(const char *name, int64_t line, void *context, clift_error *err);
    /** A run of bases with nothing between them, at `offset` in the inflated file. */
    clift_status (*add_bases)(const uint8_t *bases, size_t count, int64_t offset, void *context,
                              clift_error *err);
    void *context;
    const clift_observer *observer; /* for progress; may be null */
} clift_fasta_visitor;

/** A file with no record, or that ends with a header, is an error. */
CLIFT_NODISCARD clift_status clift_fasta_read(const char *path, const clift_fasta_visitor *visitor,
                                              clift_error *err);

#endif
