/* Variants that are spelled out in their names, as 1:100:A:G, chr1_100_A_G_b38 or 1-100-A-G. */
#ifndef CLIFT_GENOME_VARIANT_NAME_H
#define CLIFT_GENOME_VARIANT_NAME_H

#include "base/text_table.h"

/** The parts of a name, as columns that follow all of a table's own. */
enum {
    CLIFT_NAME_CONTIG = CLIFT_TEXT_COLUMNS,
    CLIFT_NAME_POSITION,
    CLIFT_NAME_ALLELE1,
    CLIFT_NAME_ALLELE2,
};

bool clift_name_has_alleles(const char *name);
/** True also without the alleles, as in 1:100. */
bool clift_name_has_position(const char *name);

/** Cuts `name` up in place, into those columns of `row`. A part that it lacks is "". */
void clift_split_name(char *name, clift_text_row *row);

#endif
