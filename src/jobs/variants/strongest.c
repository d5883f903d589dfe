#include "jobs/variants/strongest.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "base/util.h"
#include "store/score_table.h"

enum { ROWS_BETWEEN_REPORTS = 4096 };

typedef struct {
    char *key;
    double strength;
    size_t row;
} candidate;

/* Candidates gather until there are twice as many as wanted, and the weaker half is then dropped.
 */
typedef struct {
    candidate *items;
    size_t count, wanted;
    double bar;   /* that a further candidate must exceed */
    json_t *kept; /* the keys, as of the last time that some were dropped */
} ranking;

char *clift_variant_key(const clift_variant *variant, const char *contig)
{
    return clift_make_valid(clift_format("%s\t%" PRId64 "\t%s\t%s", contig, variant->position + 1,
                                         clift_allele_text(variant, 0),
                                         clift_allele_text(variant, 1)));
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->strength != b->strength ? CLIFT_COMPARE(b->strength, a->strength)
                                      : CLIFT_COMPARE(a->row, b->row);
}

static clift_status drop_weaker(ranking *r, clift_error *err)
{
    const size_t count = r->count;
    bool failed = json_object_clear(r->kept) != 0;

    if (count)
        qsort(r->items, count, sizeof *r->items, compare_candidates);
    r->count = 0;
    for (size_t i = 0; i < count; i++) {
        const candidate item = r->items[i];
        if (r->count == r->wanted || json_object_get(r->kept, item.key)) {
            free(item.key);
            continue;
        }
        failed |= json_object_set_new_nocheck(r->kept, item.key, json_true()) != 0;
        r->items[r->count++] = item;
        if (r->count == r->wanted)
            r->bar = item.strength;
    }
    return failed ? clift_out_of_memory(err) : CLIFT_OK;
}

static clift_status offer(ranking *r, const clift_score_table *table, double strength, size_t row,
                          clift_error *err)
{
    if (!(strength > r->bar))
        return CLIFT_OK;
    char *key = clift_format("%s\t%s\t%s\t%s", clift_score_table_label(table, 0),
                             clift_score_table_label(table, 1), clift_score_table_label(table, 2),
                             clift_score_table_label(table, 3));
    if (!key || !CLIFT_GROW(r->items, r->count)) {
        free(key);
        return clift_out_of_memory(err);
    }
    r->items[r->count++] = (candidate){key, strength, row};
    return r->count == 2 * r->wanted ? drop_weaker(r, err) : CLIFT_OK;
}

clift_status clift_choose_strongest(const char *folder, const char *table, bool abs_logfc,
                                    size_t count, const clift_observer *observer, json_t **out,
                                    clift_error *err)
{
    ranking r = {.wanted = count, .bar = -1, .kept = *out = json_object()};
    clift_score_table scores = {0};
    clift_status status = clift_score_table_open(&scores, folder, table, err);

    for (size_t row = 0;
         !status && !(status = clift_score_table_next(&scores, err)) && scores.has_row; row++) {
        status = offer(&r, &scores, fabs(clift_score_table_effect(&scores, abs_logfc)), row, err);
        if (!status && row % ROWS_BETWEEN_REPORTS == 0)
            status = clift_log_progress(observer, "ranking the variants", row, row, err);
    }
    if (!status)
        status = drop_weaker(&r, err);
    clift_score_table_close(&scores);
    for (size_t i = 0; i < r.count; i++)
        free(r.items[i].key);
    free(r.items);
    return status;
}
