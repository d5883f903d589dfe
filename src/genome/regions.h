/* Reading BED3 to BED12 and narrowPeak. */
#ifndef CLIFT_GENOME_REGIONS_H
#define CLIFT_GENOME_REGIONS_H

#include <stdint.h>

#include "clift/run.h"

typedef struct {
    int64_t line;     /* from 1 */
    const char *text; /* the line as written */
    const char *contig;
    int64_t start, end;        /* from 0, end excluded */
    int64_t centre;            /* start + summit, or else the midpoint */
    const char *name;          /* "" if absent */
    double score;              /* 0 if absent */
    char strand;               /* + - or . */
    const char *statistics[3]; /* signal, p and q as written; each null if absent */
} clift_region;

/** Whether windows are centred on summits or on midpoints, which is decided once for a file. */
typedef struct {
    clift_centre wanted;
    bool
        as_legacy_tools; /* which take column 10 for a summit; blocks and colours still refute it */

    /* Set by reading the file. */
    clift_centre chosen;
    clift_error notice; /* what was chosen, and why */
    bool is_doubtful;
} clift_centring;

/** "summit" or "midpoint", as run.json has it. */
const char *clift_centre_name(clift_centre centre);
/** A note, or a warning if the file left doubt. */
void clift_log_centring(const clift_observer *observer, const char *path,
                        const clift_centring *centring);

/** The region's text lasts until the visitor returns. A failure ends the reading. */
typedef clift_status clift_region_visitor(const clift_region *region, void *context,
                                          clift_error *err);

/** Visits each region in order. A file without one is an error. Errors, the visitor's too, get
 *  the line number; callers add the path. */
CLIFT_NODISCARD clift_status clift_regions_read(const char *path, const clift_observer *observer,
                                                clift_centring *centring,
                                                clift_region_visitor *visit, void *context,
                                                clift_error *err);

#endif
