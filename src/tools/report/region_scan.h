/* Reads the regions of a job on windows of DNA, in order. A tiled region comes as one. */
#ifndef CLIFT_TOOLS_REPORT_REGION_SCAN_H
#define CLIFT_TOOLS_REPORT_REGION_SCAN_H

#include "tools/report/tiles.h"

/** A longer tiled region comes in parts, which are cut at multiples of this. */
enum { CLIFT_LONGEST_DRAWN = 50000 };

typedef struct {
    clift_candidate candidate; /* its texts last for the visit */
    clift_tiles tiles;
    bool is_part;
} clift_scanned_region;

typedef clift_status clift_scan_visitor(const clift_scanned_region *region, void *context,
                                        clift_error *err);

/** The width of the run's tiles; 0 if it has none. */
int64_t clift_report_tile_width(const clift_report *report);

/** Takes the windows from `file`, and their names from the run's regions.
 *  @param joins_tiles false to have each tile come alone. */
CLIFT_NODISCARD clift_status clift_scan_regions(const clift_report *report, clift_h5_input *file,
                                                bool joins_tiles, clift_scan_visitor *visit,
                                                void *context, clift_error *err);

#endif
