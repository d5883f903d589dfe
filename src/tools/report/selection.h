/* Which rows a report shows: the strongest of those asked for. Rows are offered one at a time, and
 * only the best so far are kept. */
#ifndef CLIFT_TOOLS_REPORT_SELECTION_H
#define CLIFT_TOOLS_REPORT_SELECTION_H

#include <jansson.h>

#include "clift/report.h"

typedef struct clift_selection clift_selection;

/** What tells one region from another, whichever model's windows lie on it. */
typedef struct {
    int64_t start, end;
    int64_t centre; /* 0 in a tiled run, where each model has its own */
    char strand;
    bool is_tiled; /* false for a tile that comes alone */
} clift_region_identity;

typedef struct {
    size_t row;
    size_t more_rows;   /* that follow it, as a region's tiles do */
    const char *name;   /* null for none */
    const char *chrom;  /* null for none */
    int64_t start, end; /* as in BED */
    double tie_break;   /* of equally strong rows, the larger wins, and then the earlier */
    clift_region_identity region;
} clift_candidate;

/** 1 if two models' candidates are the same region, and 0 if they are not. Tiled regions may be in
 *  between, since a model skips the tiles whose windows overhang the contig. */
double clift_likeness(const clift_candidate *a, const clift_candidate *b);

/** A contig is the same with and without chr before its name. */
const char *clift_without_chr(const char *contig);

/** `options` must outlive the selection. */
CLIFT_NODISCARD clift_status clift_selection_create(const clift_report_options *options,
                                                    clift_selection **out, clift_error *err);
void clift_selection_free(clift_selection *selection);

/** Begins another model's rows. A region that several models offer is kept once, as the strongest
 *  offered it. */
void clift_selection_next_model(clift_selection *selection);

/** Whether the row was asked for, as all are when none is. Call it once for each row. */
bool clift_selection_wants(clift_selection *selection, const clift_candidate *candidate);

/** Offers the row that was last wanted. A strength of NaN is the weakest.
 *  @param item the row's object, for the caller to add to; null if the row is too weak. It has the
 *  candidate's members, `strength`, and `focus` if a locus asked for it. */
CLIFT_NODISCARD clift_status clift_selection_offer(clift_selection *selection,
                                                   const clift_candidate *candidate,
                                                   double strength, json_t **item,
                                                   clift_error *err);

/** Fails if something that was asked for is not among the rows. Otherwise sets `items` in
 *  `content`, strongest first, and the counts `rows` and `wanted`. */
CLIFT_NODISCARD clift_status clift_selection_finish(const clift_selection *selection,
                                                    json_t *content, clift_error *err);

/** The candidate of an item. The selection owns it. */
const clift_candidate *clift_selection_chosen(const clift_selection *selection, size_t item);

#endif
