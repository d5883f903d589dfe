/* Reports on finished runs. Part of clift.h. */
#ifndef CLIFT_API_REPORT_H
#define CLIFT_API_REPORT_H

#include "job.h"

enum { CLIFT_REPORT_MOST_ROWS = 1000 };

typedef struct {
    const char *output; /* an .html file, or a folder for report.html; null for the run's folder */

    /* With either of these lists, only the rows that they name are shown. */
    const size_t *rows; /* from 0 */
    size_t row_count;
    const char *const *wanted; /* names, CHR:POSITION or CHR:FIRST-LAST; positions count from 1 */
    size_t wanted_count;

    int top; /* how many of the strongest are shown; 0 for 20, or for as many as the lists name */
    /* The head, output or class that ranks regions, or the column or the study's model that ranks
     * variants; null for the first head or output, or abs_logfc. */
    const char *rank_by;
    clift_observer observer;
} clift_report_options;

/** Writes one self-contained HTML page on the finished run in `folder`, clift's or bpnet-shap's.
 *  Memory grows with the rows shown, and not with those of the run, unless a column ranks a study's
 *  variants. */
CLIFT_API CLIFT_NODISCARD clift_status clift_write_report(const char *folder,
                                                          const clift_report_options *options,
                                                          clift_error *err);

/** What a report draws beside the run's own results. */
typedef struct {
    size_t size;
    const char *motifs; /* a file of motifs, which name the important stretches of each logo */

    /* For runs of predict, shap and ism. */
    const char *const *signals; /* bigWigs, such as the observed reads */
    size_t signal_count;
    const char *const *hits; /* BED files, or Fi-NeMo's hits.tsv */
    size_t hit_count;
} clift_report_annotations;

/** As clift_write_report. */
CLIFT_API CLIFT_NODISCARD clift_status
clift_write_annotated_report(const char *folder, const clift_report_options *options,
                             const clift_report_annotations *annotations, clift_error *err);

#endif
