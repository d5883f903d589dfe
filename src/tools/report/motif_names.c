/* The names of the motifs in a report's logos. They are found last, so that no time goes to heads
 * and lanes that are dropped. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "genome/bases.h"
#include "motif/naming.h"
#include "tools/report/annotations.h"

/* A logo gets this many names, and one more for each BASES_FOR_A_NAME of its length. */
enum { LEAST_NAMES = 8, BASES_FOR_A_NAME = 100 };

/* The members of a head that make up a logo. */
typedef struct {
    const char *bases, *scores, *motifs;
} logo_keys;

static const logo_keys LOGOS[] = {
    {"bases", "hyp_scores", "motifs"},
    {"bases1", "scores1", "motifs1"},
    {"bases2", "scores2", "motifs2"},
};

typedef struct {
    const clift_motif_set *motifs;
    size_t logos;
} namer;

static json_t *describe(const clift_stretch *stretches, size_t count, int64_t first)
{
    json_t *list = json_array();
    for (const clift_stretch *s = stretches; s < stretches + count; s++)
        if (s->motif)
            // clang-format off
            list = clift_json_append(list, json_pack("{sI sI so ss# so so}",
                "start", (json_int_t)first + (json_int_t)s->start,
                "end", (json_int_t)first + (json_int_t)s->end,
                "name", clift_json_text(s->motif->name),
                "strand", &s->strand, 1,
                "similarity", clift_number_or_null(s->similarity),
                "score", clift_number_or_null(s->score)));
    // clang-format on
    return list;
}

static clift_status name_logo(namer *n, json_t *head, const logo_keys *keys, clift_error *err)
{
    const char *letters = clift_json_member_text(head, keys->bases);
    const size_t length = strlen(letters), most = LEAST_NAMES + length / BASES_FOR_A_NAME;
    const int64_t first = json_object_get(head, "start") ? clift_member_position(head, "start")
                                                         : -(int64_t)(length / 2);
    size_t count;
    float *scores = clift_decode_floats(json_object_get(head, keys->scores), &count);
    uint8_t *bases = malloc(length + 1);
    clift_stretch *stretches = calloc(most, sizeof *stretches);
    clift_status status = scores && bases && stretches ? CLIFT_OK : clift_out_of_memory(err);

    if (!status && count == 4 * clift_encode_bases(letters, length, bases)) {
        const size_t found =
            clift_name_stretches(n->motifs, bases, scores, length, stretches, most);
        status = clift_put(head, keys->motifs, describe(stretches, found, first), err);
        n->logos++;
    }
    free(stretches);
    free(bases);
    free(scores);
    return status;
}

static clift_status name_heads(namer *n, const json_t *item, clift_error *err)
{
    const json_t *heads = json_object_get(item, "heads");
    clift_status status = CLIFT_OK;

    for (size_t i = 0; i < json_array_size(heads); i++)
        for (const logo_keys *keys = LOGOS; !status && keys < LOGOS + CLIFT_COUNT(LOGOS); keys++)
            if (json_object_get(json_array_get(heads, i), keys->scores))
                status = name_logo(n, json_array_get(heads, i), keys, err);
    return status;
}

clift_status clift_name_logos(const clift_report *report, const clift_motif_set *motifs,
                              clift_error *err)
{
    const clift_observer *observer = &report->options->observer;
    const json_t *items = clift_report_items(report);
    const size_t count = json_array_size(items);
    namer n = {.motifs = motifs};
    clift_status status = CLIFT_OK;

    for (size_t i = 0; !status && i < count; i++) {
        const json_t *item = json_array_get(items, i), *lanes = json_object_get(item, "lanes");
        if (!(status = clift_log_progress(observer, "naming motifs", i, count, err)))
            status = name_heads(&n, item, err);
        for (size_t lane = 0; !status && lane < json_array_size(lanes); lane++)
            status = name_heads(&n, json_array_get(lanes, lane), err);
    }
    if (!status && !n.logos)
        clift_log(observer, CLIFT_WARNING,
                  "no variant that is shown has a logo for `motifs` to name; score with `shap` or "
                  "`explain_top`");
    return status;
}
