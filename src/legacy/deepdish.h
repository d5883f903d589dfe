/* Scores as chrombpnet and variant-scorer save them with deepdish: bases before positions. */
#ifndef CLIFT_LEGACY_DEEPDISH_H
#define CLIFT_LEGACY_DEEPDISH_H

#include "clift/observer.h"
#include "store/table.h"

/** A job's file of scores. Each pair of its datasets gives `rows` rows, one pair after the other.
 */
typedef struct {
    const char *folder, *file;
    size_t rows, length;
    int pair_count;
    struct {
        const char *scores, *sequences;
    } pairs[2];
} clift_scores_source;

/** Writes raw/seq, shap/seq and projected_shap/seq. The caller finishes the table, and frees it
 *  even on failure. */
CLIFT_NODISCARD clift_status clift_deepdish_write_scores(const clift_scores_source *source,
                                                         clift_folder *folder, const char *name,
                                                         const clift_observer *observer,
                                                         clift_table **out, clift_error *err);

#endif
