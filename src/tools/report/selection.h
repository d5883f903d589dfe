/* Which rows a report shows: the strongest of those asked for. Rows stream past, and only the best
 * so far are kept. */
#ifndef CLIFT_TOOLS_REPORT_SELECTION_H
#define CLIFT_TOOLS_REPORT_SELECTION_H

#include <jansson.h>

#include "clift/report.h"

typedef struct clift_choice clift_choice;

typedef struct {
    size_t row;
    const char *name;   /* null for none */
    const char *chrom;  /* null for none */
    int64_t start, end; /* as in BED */
    double tie_break;   /* of equally strong rows, the larger wins, and then the earlier */
} clift_candidate;

/** `options` must outlive the choice. */
CLIFT_NODISCARD clift_status clift_choice_create(const clift_report_options *options,
                                                 clift_choice **out, clift_error *err);
void clift_choice_free(clift_choice *choice);

/** Whether the row was asked for, as all are when none is. Call it once for each row. */
bool clift_choice_wants(clift_choice *choice, const clift_candidate *candidate);

/** Offers the row that was last wanted. A strength of NaN is the weakest.
 *  @param item the row's object, for the caller to add to; null if the row is too weak. It has the
 *  candidate's members, `strength`, and `focus` if a locus asked for it. */
CLIFT_NODISCARD clift_status clift_choice_offer(clift_choice *choice,
                                                const clift_candidate *candidate, double strength,
                                                json_t **item, clift_error *err);

/** Fails if something that was asked for is not among the rows. Otherwise sets `items` in
 *  `content`, strongest first, and the counts `rows` and `wanted`. */
CLIFT_NODISCARD clift_status clift_choice_conclude(const clift_choice *choice, json_t *content,
                                                   clift_error *err);

#endif
