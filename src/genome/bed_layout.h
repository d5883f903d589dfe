/* What a file of regions does not say of itself: its separators, and whether column 10 holds
 * summits. Both are decided once, from all of its rows. */
#ifndef CLIFT_GENOME_BED_LAYOUT_H
#define CLIFT_GENOME_BED_LAYOUT_H

#include "genome/bed_rows.h"
#include "genome/regions.h"

typedef struct {
    int64_t mixed_line;  /* the first that shows spaces and tabs to be alike; 0 if none does */
    bool has_summits;    /* to centre windows on */
    bool has_statistics; /* in columns 7 to 9 */
    bool is_assumed;     /* the summits are a guess, which each row must bear out */
} clift_bed_layout;

/** Reads the rows, fills in the outcome of `centring`, and rewinds. */
CLIFT_NODISCARD clift_status clift_bed_find_layout(clift_bed_rows *rows, clift_centring *centring,
                                                   clift_bed_layout *layout, clift_error *err);

#endif
