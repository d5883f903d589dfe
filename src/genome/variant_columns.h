/* The user's choice of a table's columns, as in "chr=CHR,pos=3". */
#ifndef CLIFT_GENOME_VARIANT_COLUMNS_H
#define CLIFT_GENOME_VARIANT_COLUMNS_H

#include "genome/variant_layout.h"

enum { CLIFT_HEADING_SIZE = 128 };

typedef struct {
    /** A heading, a number from 1, or "none"; empty for what is left to the file. */
    char values[CLIFT_COLUMN_ROLES][CLIFT_HEADING_SIZE];
    bool from_zero; /* the position was given as start */
} clift_column_choice;

/** The key that stands for a role. */
const char *clift_column_key(clift_column_role role);

/** Null text chooses nothing. */
CLIFT_NODISCARD clift_status clift_columns_parse(const char *text, clift_column_choice *choice,
                                                 clift_error *err);

/** Whether the choice has headings, and the row has them all. */
bool clift_columns_are_in(const clift_column_choice *choice, const clift_text_row *row);

/** Sets the column of one role, if it is chosen. The header may be empty. */
CLIFT_NODISCARD clift_status clift_columns_apply(const clift_column_choice *choice,
                                                 clift_column_role role,
                                                 const clift_text_row *header,
                                                 clift_variant_layout *layout, clift_error *err);

/** The error for a heading that an `option` names in vain. @return CLIFT_EINVAL */
clift_status clift_fail_absent_column(const char *option, const char *name,
                                      const clift_text_row *header, clift_error *err);

#endif
