/* How a file of variants is read. It is settled once, from the user's choices, the header and the
 * first row. */
#ifndef CLIFT_GENOME_VARIANT_FORMAT_H
#define CLIFT_GENOME_VARIANT_FORMAT_H

#include "genome/variant_kept.h"

typedef struct {
    clift_schema schema;
    clift_column_choice columns;
    const char *keep; /* as in clift_run_options */
} clift_format_request;

typedef struct {
    clift_variant_layout layout;
    /** Of each role's column: its heading, or else its number from 1. Empty without a column. */
    char headings[CLIFT_COLUMN_ROLES][CLIFT_HEADING_SIZE];
    bool has_effects;        /* even if the effect allele is not known */
    bool ignores_harmonised; /* the GWAS Catalog's columns are there, beside those taken */
    clift_kept_columns kept;
} clift_variant_format;

/** Whether the row is a header that needs no further one. */
bool clift_is_whole_header(const clift_format_request *request, const clift_text_row *row);

/** @param header has no columns if there is none. It may then be in the row's comment. */
CLIFT_NODISCARD clift_status clift_choose_format(const clift_format_request *request,
                                                 clift_text_row header, const clift_text_row *row,
                                                 clift_variant_format *format, clift_error *err);

#endif
