/* What the header of a table of variants says, in the dialects of the programs that write them. */
#ifndef CLIFT_GENOME_VARIANT_HEADER_H
#define CLIFT_GENOME_VARIANT_HEADER_H

#include "genome/variant_layout.h"

/** Finds a heading. Unless one is exactly `name`, only letters and digits count, in any case. */
int clift_header_column(const clift_text_row *header, const char *name);

/** The contig, position, end, alleles and identifier, as far as the row names them. */
clift_variant_layout clift_header_layout(const clift_text_row *row);

/** Whether the row is a header of any other kind, such as R's V1, V2 and so on. */
bool clift_is_unknown_header(const clift_text_row *row);

/** Whether it names effect sizes, such as BETA or OR. `row` is the first of data. */
bool clift_header_has_effects(const clift_text_row *header, const clift_text_row *row);

/** The column of the allele that those are of, or CLIFT_NO_COLUMN if the header leaves it open. */
int clift_header_effect_allele(const clift_text_row *header, const clift_variant_layout *layout);

/** Whether the headings of the layout's alleles mean the first to be the genome's. */
bool clift_header_lists_reference_first(const clift_text_row *header,
                                        const clift_variant_layout *layout, bool has_effects);

#endif
