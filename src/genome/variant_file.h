/* Reading variants as a file gives them: VCF, BCF or a table. Callers add the path to an error. */
#ifndef CLIFT_GENOME_VARIANT_FILE_H
#define CLIFT_GENOME_VARIANT_FILE_H

#include "genome/variant_format.h"

typedef struct {
    int64_t line;     /* from 1; in a BCF, the record's number */
    const char *text; /* the line as written */
    const char *contig;
    bool has_position;
    int64_t position; /* from 0 */
    const char *alleles[2];
    const char *id, *end, *effect_allele; /* each "" if absent */
    const char *kept;                     /* the cells to copy to the results, each after a tab */
} clift_variant_record;

/** The record's text lasts until the visitor returns. A failure ends the reading. */
typedef clift_status clift_variant_visitor(const clift_variant_record *record, void *context,
                                           clift_error *err);

/** What reading a file showed. Starts as {0}. */
typedef struct {
    clift_variant_format format;
    bool is_bcf;
    size_t reference_blocks; /* of a gVCF, which are not visited */
} clift_variant_file;

/** Visits each record in order, once for each of its second alleles. A file without one is an
 *  error. Errors, the visitor's too, get the line number. */
CLIFT_NODISCARD clift_status clift_variant_file_read(
    const char *path, const clift_format_request *request, const clift_observer *observer,
    clift_variant_file *file, clift_variant_visitor *visit, void *context, clift_error *err);

/** Whether a second allele is <NON_REF> or <*>, which in a gVCF stands for any that is not listed.
 */
bool clift_is_unlisted_allele(const char *allele);

/** Reads nothing unless the path is that of a BCF file. Visits a header, and then the first five
 *  columns of each record, as VCF has them. */
CLIFT_NODISCARD clift_status clift_variant_bcf_read(const char *path,
                                                    const clift_observer *observer, bool *is_bcf,
                                                    clift_row_visitor *visit, void *context,
                                                    clift_error *err);

#endif
