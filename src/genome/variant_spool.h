/* Records kept in a temporary file, since a pipe cannot be read twice. */
#ifndef CLIFT_GENOME_VARIANT_SPOOL_H
#define CLIFT_GENOME_VARIANT_SPOOL_H

#include <stdio.h>

#include "genome/variant_file.h"

/** Keeps only the start of the line's text, as a VCF's may go on for thousands of samples. */
void clift_variant_spool_write(FILE *spool, const clift_variant_record *record);

/** Visits the records in order. It fails if any write did. */
CLIFT_NODISCARD clift_status clift_variant_spool_read(FILE *spool, clift_variant_visitor *visit,
                                                      void *context, clift_error *err);

#endif
