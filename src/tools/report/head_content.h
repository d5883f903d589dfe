/* The parts of a report that a run has for each of its heads or outputs. */
#ifndef CLIFT_TOOLS_REPORT_HEAD_CONTENT_H
#define CLIFT_TOOLS_REPORT_HEAD_CONTENT_H

#include "base/text.h"
#include "tools/report/content.h"

/** A file of scores for each head. */
typedef struct {
    const char *suffix;
    const json_t *names;    /* of the heads, from the settings; may be null */
    clift_row_copier *copy; /* it also calls clift_put_strength */
    const char *pinned;     /* a head that is shown however weak it is; may be null */
} clift_head_files;

/** The name of head `index`, whose file is `file`, as the user gave it. */
clift_name_buffer clift_report_head_name(const clift_head_files *files, size_t index,
                                         const char *file);

/** Sets a head's `strength` to the summed magnitudes of a row, times those of any `factors`. */
CLIFT_NODISCARD clift_status clift_put_strength(json_t *head, clift_item_source source,
                                                const char *dataset, const char *factors,
                                                clift_error *err);

/** How many heads an item shows. */
size_t clift_most_heads(const clift_report *report);

/** Gives each item its heads: of many, only those that are strongest in that item. */
CLIFT_NODISCARD clift_status clift_add_scored_heads(const clift_report *report,
                                                    const clift_head_files *files,
                                                    clift_error *err);

/** Gives each item a head for each member of the file's group `outputs`, whose `output` is the row
 *  of that member's path with `ending`. */
CLIFT_NODISCARD clift_status clift_add_output_heads(const clift_report *report,
                                                    clift_h5_input *file, const char *ending,
                                                    clift_error *err);

/** Sets the tree's `classNames` to the file's, and points `names` at that array, which may be
 * empty. */
CLIFT_NODISCARD clift_status clift_put_class_names(const clift_report *report, clift_h5_input *file,
                                                   json_t **names, clift_error *err);

#endif
