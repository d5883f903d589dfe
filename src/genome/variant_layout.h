/* Which column of a table of variants holds what. */
#ifndef CLIFT_GENOME_VARIANT_LAYOUT_H
#define CLIFT_GENOME_VARIANT_LAYOUT_H

#include "base/text_table.h"
#include "clift/variants.h"

enum { CLIFT_NO_COLUMN = -1 };

/** Columns count from 0. In a whole layout only `id` and `end` may be CLIFT_NO_COLUMN. */
typedef struct {
    const char *name; /* of a schema; null for a header's layout */
    int columns;
    int contig, position, alleles[2], id, end;
    bool from_zero;
} clift_variant_layout;

/** For any schema but CLIFT_SCHEMA_AUTO. */
clift_variant_layout clift_schema_layout(clift_schema schema);

/** The columns that the row names, if it is a header. */
clift_variant_layout clift_header_layout(const clift_text_row *row);

/** Whether it has a contig, a position and two alleles. */
bool clift_layout_is_whole(const clift_variant_layout *layout);

/** Whether those of them that a header names are where the schema has them. */
bool clift_layout_agrees(const clift_variant_layout *named, const clift_variant_layout *schema);

typedef enum { CLIFT_COUNTING_UNKNOWN, CLIFT_FROM_ZERO, CLIFT_FROM_ONE } clift_counting;

/** What a row's start counts from, to judge by how far its end is: BED leaves the end out, and
 *  ANNOVAR, MAF and Bioconductor, which count from 1, include it. */
clift_counting clift_span_counting(const clift_variant_layout *layout, const clift_text_row *row);

/** Whether the row is a header of any other kind, such as R's V1, V2 and so on. */
bool clift_is_unknown_header(const clift_text_row *row);

/** The schema that fits a row of data best. An error lists what is accepted. */
CLIFT_NODISCARD clift_status clift_guess_layout(const clift_text_row *row,
                                                clift_variant_layout *layout, clift_error *err);

/** Whether the text is one or more of A, C, G and T, in either case. */
bool clift_is_bases(const char *text);

#endif
