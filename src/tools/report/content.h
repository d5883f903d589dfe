/* A report is a tree of JSON inside a page whose script draws it. The C code chooses rows and
 * copies their values into the tree; their presentation is in page/. */
#ifndef CLIFT_TOOLS_REPORT_CONTENT_H
#define CLIFT_TOOLS_REPORT_CONTENT_H

#include <jansson.h>

#include "base/text_table.h"
#include "run/record.h"
#include "tools/report/numbers.h"
#include "tools/report/selection.h"

typedef struct clift_report {
    const char *folder;
    const clift_report_options *options;
    const clift_report_annotations *annotations;
    const json_t *run; /* run.json */
    clift_selection *selection;
    json_t *content;           /* the tree */
    clift_allocations *memory; /* freed with the report */
    bool is_lane;              /* of one model in a study, which gets less of the page */
} clift_report;

/** Adds what is particular to one kind of run to the tree. */
typedef clift_status clift_gatherer(const clift_report *report, clift_error *err);

clift_gatherer clift_gather_scores, clift_gather_predictions, clift_gather_variants,
    clift_gather_footprints, clift_gather_marginals, clift_gather_evaluation, clift_gather_study;

/** Writes the page. The caller checks the stream for a failed write. */
CLIFT_NODISCARD clift_status clift_write_page(const json_t *content, FILE *file, clift_error *err);

/** The rows that the report shows, strongest first. */
json_t *clift_report_items(const clift_report *report);

/** A member of the run's settings, or null. */
const json_t *clift_report_setting(const clift_report *report, const char *key);

/** The name of the index-th file that ends in `suffix`, or null. Only those that the run lists
 *  count, since others may be left from another run. */
const char *clift_report_file(const clift_report *report, const char *suffix, size_t index);

/** Sets a member, taking ownership of `value`; a null value is reported as out of memory. */
CLIFT_NODISCARD clift_status clift_put(json_t *object, const char *key, json_t *value,
                                       clift_error *err);

/** The same, but it appends to the array `key`, which it makes if need be. */
CLIFT_NODISCARD clift_status clift_append(json_t *object, const char *key, json_t *value,
                                          clift_error *err);

/** A member that is a whole number of either sign, or 0. */
int64_t clift_member_position(const json_t *object, const char *key);

/** JSON's null unless the value is finite. */
json_t *clift_number_or_null(double value);

/** Removes the last of the objects whose `strength` is least, but never the one named `pinned`,
 *  which may be null. */
void clift_drop_weakest(json_t *objects, const char *pinned);

/** Appends an object of that name to the item's `heads`. */
CLIFT_NODISCARD clift_status clift_add_head(json_t *item, const char *name, json_t **head,
                                            clift_error *err);

/** Where an item's values are. */
typedef struct {
    const clift_report *report;
    const json_t *item;
    clift_h5_input *file;
} clift_item_source;

typedef clift_status clift_row_copier(json_t *object, clift_item_source source, clift_error *err);

/** Copies each item's row of the file `name` into the item, or into a new head called `head`. */
CLIFT_NODISCARD clift_status clift_fill_items(const clift_report *report, const char *name,
                                              const char *head, clift_row_copier *copy,
                                              clift_error *err);

/** Sets the item's `cells` to a row of a result table, as texts by column name. */
CLIFT_NODISCARD clift_status clift_put_cells(json_t *item, const clift_text_table *table,
                                             const clift_text_row *row, clift_error *err);

/** NaN unless the whole cell is a number. */
double clift_cell_number(const char *cell);

/** Sets the member `key` to a row of a dataset, or to CLIFT_EVERY_ROW. */
CLIFT_NODISCARD clift_status clift_put_row(json_t *object, const char *key, clift_h5_input *file,
                                           const char *dataset, size_t row, clift_error *err);

#endif
