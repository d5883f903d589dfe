/* Reading variants as a file gives them: VCF, BCF or a table. Callers add the path to an error. */
#ifndef CLIFT_GENOME_VARIANT_FILE_H
#define CLIFT_GENOME_VARIANT_FILE_H

#include "clift/variants.h"

typedef struct {
    int64_t line;     /* from 1; in a BCF, the record's number */
    const char *text; /* the line as written */
    const char *contig;
    int64_t position; /* from 0 */
    const char *alleles[2];
    const char *id, *end; /* each "" if absent */
} clift_variant_record;

/** The record's text lasts until the visitor returns. A failure ends the reading. */
typedef clift_status clift_variant_visitor(const clift_variant_record *record, void *context,
                                           clift_error *err);

/** Visits each record in order, once for each of its second alleles. A file without one is an
 *  error. Errors, the visitor's too, get the line number. */
CLIFT_NODISCARD clift_status clift_variant_file_read(const char *path, clift_schema schema,
                                                     clift_variant_visitor *visit, void *context,
                                                     clift_error *err);

/* The two readers behind it. Their records list all the second alleles, separated by commas. */

/** Reads nothing unless the path is that of a BCF file. */
CLIFT_NODISCARD clift_status clift_variant_bcf_read(const char *path, bool *is_bcf,
                                                    clift_variant_visitor *visit, void *context,
                                                    clift_error *err);
/** A VCF is read as a table whose header names its columns. */
CLIFT_NODISCARD clift_status clift_variant_table_read(const char *path, clift_schema schema,
                                                      clift_variant_visitor *visit, void *context,
                                                      clift_error *err);

#endif
