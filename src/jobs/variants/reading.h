/* Telling the user, and run.json, how the file of variants was read. */
#ifndef CLIFT_JOBS_VARIANTS_READING_H
#define CLIFT_JOBS_VARIANTS_READING_H

#include "genome/variant_set.h"
#include "model/heads.h"
#include "run/job_type.h"

/** Which allele a table's effect sizes are of. It begins as clift_which_allele does. */
typedef enum {
    CLIFT_EFFECTS_OF_FIRST,
    CLIFT_EFFECTS_OF_SECOND,
    CLIFT_EFFECTS_UNKNOWN,
    CLIFT_EFFECTS_BY_ROW,
    CLIFT_NO_EFFECTS
} clift_effects_of;

clift_effects_of clift_effects_in_format(const clift_variant_format *format);
/** CLIFT_NO_EFFECTS if the record does not say. */
clift_effects_of clift_effects_in_record(const json_t *record);

void clift_record_variant_reading(const clift_variant_set *set, clift_work *work);
/** Adds the setting "keep", with the headings that the kept columns get.
 *  @param outputs those in the table of a model without a profile; else null. */
void clift_record_kept_columns(const clift_variant_set *set, const clift_heads *outputs,
                               clift_work *work);
void clift_log_variant_reading(const clift_variant_set *set, bool legacy_layout, bool has_profile,
                               const clift_observer *observer);

#endif
