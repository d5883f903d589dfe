/* Which column of a table of variants holds what. */
#ifndef CLIFT_GENOME_VARIANT_LAYOUT_H
#define CLIFT_GENOME_VARIANT_LAYOUT_H

#include "base/text_table.h"
#include "clift/variants.h"

typedef enum {
    CLIFT_COLUMN_CONTIG,
    CLIFT_COLUMN_POSITION,
    CLIFT_COLUMN_END,
    CLIFT_COLUMN_ALLELE1,
    CLIFT_COLUMN_ALLELE2,
    CLIFT_COLUMN_ID,
    CLIFT_COLUMN_VARIANT,       /* a name such as 1:100:A:G, whose parts stand in for columns */
    CLIFT_COLUMN_GENOME_ALLELE, /* one of the two alleles' columns, if the user says which */
    CLIFT_COLUMN_EFFECT_ALLELE, /* one of those, or a third that repeats either in each row */
    CLIFT_COLUMN_ROLES
} clift_column_role;

enum { CLIFT_NO_COLUMN = -1 };

typedef struct {
    const char *name;           /* null if a header or the user names the columns */
    int columns;                /* the most that a row may have; 0 for any number */
    int at[CLIFT_COLUMN_ROLES]; /* from 0, or CLIFT_NO_COLUMN */
    bool from_zero;
    bool lists_reference_first; /* whether allele 1 is meant to be the genome's */
    bool has_newer_id;          /* under a heading that release 0.1.0 did not know */
} clift_variant_layout;

/** A layout without any column. */
clift_variant_layout clift_empty_layout(void);

/** For any schema but CLIFT_SCHEMA_AUTO. */
clift_variant_layout clift_schema_layout(clift_schema schema);

/** The role of a column, or CLIFT_COLUMN_ROLES if it has none, as plink's distance. */
clift_column_role clift_column_role_at(const clift_variant_layout *layout, int column);

/** variant-scorer's heading for a role that a schema has. */
const char *clift_schema_heading(clift_column_role role);

/** Whether it has a contig, a position and two alleles. */
bool clift_layout_is_whole(const clift_variant_layout *layout);

/** Whether those of them that a header names are where the schema has them. */
bool clift_layout_agrees(const clift_variant_layout *named, const clift_variant_layout *schema);

/** The row's text for a role; "" if the layout lacks it. */
const char *clift_layout_field(const clift_variant_layout *layout, const clift_text_row *row,
                               clift_column_role role);

typedef enum { CLIFT_COUNTING_UNKNOWN, CLIFT_FROM_ZERO, CLIFT_FROM_ONE } clift_counting;

/** What a row's start counts from, to judge by how far its end is: BED leaves the end out, and
 *  ANNOVAR, MAF and Bioconductor, which count from 1, include it. */
clift_counting clift_span_counting(const clift_variant_layout *layout, const clift_text_row *row);

/** Whether a comment, which may be null, is one such as ##fileformat=VCFv4.2. */
bool clift_is_vcf_meta_line(const char *comment);

/** The layout that fits the first row of data best: a schema, or that of a VCF that lacks its line
 *  of column names. An error lists what is accepted. */
CLIFT_NODISCARD clift_status clift_guess_layout(const clift_text_row *row,
                                                clift_variant_layout *layout, clift_error *err);

/** Whether the text is one or more of A, C, G and T, in either case. */
bool clift_is_bases(const char *text);

#endif
