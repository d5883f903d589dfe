/* A report is a tree of JSON inside a page whose script draws it. The C code chooses rows and
 * copies their values into the tree; their presentation is in page/. */
#ifndef CLIFT_TOOLS_REPORT_CONTENT_H
#define CLIFT_TOOLS_REPORT_CONTENT_H

#include <jansson.h>

#include "base/text_table.h"
#include "run/record.h"
#include "store/h5_input.h"
#include "tools/report/selection.h"

typedef struct clift_report {
    const char *folder;
    const clift_report_options *options;
    const json_t *run; /* run.json */
    clift_selection *selection;
    json_t *content;           /* the tree */
    clift_allocations *memory; /* freed with the report */
} clift_report;

/** Adds what is particular to one kind of run to the tree. */
typedef clift_status clift_gatherer(const clift_report *report, clift_error *err);

clift_gatherer clift_gather_scores, clift_gather_predictions, clift_gather_variants,
    clift_gather_footprints, clift_gather_evaluation, clift_gather_study;
clift_gatherer clift_gather_marginals;

/** Writes the page. The caller checks the stream for a failed write. */
CLIFT_NODISCARD clift_status clift_write_page(const json_t *content, FILE *file, clift_error *err);

/** The name of the index-th file that ends in `suffix`, or null. Only those that the run lists
 *  count, since others may be left from another run. */
const char *clift_report_file(const clift_report *report, const char *suffix, size_t index);

/** Sets a member, taking ownership of `value`; a null value is reported as out of memory. */
CLIFT_NODISCARD clift_status clift_put(json_t *object, const char *key, json_t *value,
                                       clift_error *err);

/** Appends an object of that name to the item's `heads`. */
CLIFT_NODISCARD clift_status clift_add_head(json_t *item, const char *name, json_t **head,
                                            clift_error *err);

typedef clift_status clift_row_copier(json_t *object, clift_h5_input *file, size_t row,
                                      clift_error *err);

/** Copies each item's row of the file `name` into the item, or into a new head called `head`. */
CLIFT_NODISCARD clift_status clift_fill_items(const clift_report *report, const char *name,
                                              const char *head, clift_row_copier *copy,
                                              clift_error *err);

/** Sets the item's `cells` to a row of a result table, as texts by column name. */
CLIFT_NODISCARD clift_status clift_put_cells(json_t *item, const clift_text_table *table,
                                             const clift_text_row *row, clift_error *err);

/** NaN unless the whole cell is a number. */
double clift_cell_number(const char *cell);

#define CLIFT_EVERY_ROW SIZE_MAX

/** Sets the member `key` to a row of a dataset: {shape, float32: its bytes in base 64}. */
CLIFT_NODISCARD clift_status clift_put_row(json_t *object, const char *key, clift_h5_input *file,
                                           const char *dataset, size_t row, clift_error *err);

/** Sets the member `key` to the letters of a one-hot row. */
CLIFT_NODISCARD clift_status clift_put_bases(json_t *object, const char *key, clift_h5_input *file,
                                             const char *dataset, size_t row, clift_error *err);

#endif
