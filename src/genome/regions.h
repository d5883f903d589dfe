/* Reading BED3 to BED12 and narrowPeak. */
#ifndef CLIFT_GENOME_REGIONS_H
#define CLIFT_GENOME_REGIONS_H

#include <stdint.h>

#include "clift/status.h"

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

/** The region's text lasts until the visitor returns. A failure ends the reading. */
typedef clift_status clift_region_visitor(const clift_region *region, void *context,
                                          clift_error *err);

/** Visits each region in order. A file without one is an error. Errors, the visitor's too, get
 *  the line number; callers add the path. */
CLIFT_NODISCARD clift_status clift_regions_read(const char *path, clift_region_visitor *visit,
                                                void *context, clift_error *err);

#endif
