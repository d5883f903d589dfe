#include "tools/report/regions.h"

#include "base/log.h"
#include "base/util.h"
#include "tools/report/head_content.h"

/* A head's scores and its share of the profile take about this much for a base. */
enum { BYTES_FOR_A_BASE = 30, PAGE_MEGABYTES = 30, PAGE_MEGABYTES_WITH_TOP = 150 };

typedef struct {
    const clift_report *report;
    const clift_region_ranking *ranking;
} offering;

static clift_status offer(const clift_scanned_region *scanned, void *context, clift_error *err)
{
    const offering *o = context;
    const clift_region_identity region = scanned->candidate.region;
    clift_selection *selection = o->report->selection;
    clift_status status;
    double strength;
    json_t *item;

    if (!clift_selection_wants(selection, &scanned->candidate))
        return CLIFT_OK;
    if ((status = clift_measure_tiles(o->ranking->file, &o->ranking->measure, scanned->tiles,
                                      &strength, err)) ||
        (status = clift_selection_offer(selection, &scanned->candidate, strength, &item, err)) ||
        !item || (status = clift_put_tiles(item, scanned->tiles, err)) || !region.is_tiled)
        return status;
    return clift_put(item, "region",
                     json_pack("{sI sI sb}", "start", (json_int_t)region.start, "end",
                               (json_int_t)region.end, "isPart", scanned->is_part),
                     err);
}

clift_status clift_offer_regions(const clift_report *report, const clift_region_ranking *ranking,
                                 clift_error *err)
{
    return clift_scan_regions(report, ranking->file, ranking->joins_tiles, offer,
                              &(offering){report, ranking}, err);
}

static size_t bytes_of(const json_t *item, size_t heads)
{
    const size_t bases = clift_member_position(item, "end") - clift_member_position(item, "start");
    const size_t lanes = json_array_size(json_object_get(item, "lanes"));
    return bases * CLIFT_MAX(lanes, 1) * CLIFT_MAX(heads, 1) * BYTES_FOR_A_BASE;
}

void clift_limit_page(const clift_report *report, size_t heads)
{
    const int megabytes = report->options->top ? PAGE_MEGABYTES_WITH_TOP : PAGE_MEGABYTES;
    const size_t most = (size_t)megabytes * 1000000;
    json_t *items = clift_report_items(report), *first = json_array_get(items, 0);
    json_t *lanes = json_object_get(first, "lanes");
    const size_t count = json_array_size(items);
    size_t bytes = 0;

    for (size_t i = 0; i < count; i++)
        bytes += bytes_of(json_array_get(items, i), heads);
    for (size_t last = count - 1; bytes > most && last > 0; last--) {
        bytes -= bytes_of(json_array_get(items, last), heads);
        json_array_remove(items, last);
    }
    while (json_array_size(lanes) > 1 && bytes_of(first, heads) > most)
        clift_drop_weakest(lanes, NULL);
    if (json_array_size(items) < count)
        clift_log(&report->options->observer, CLIFT_WARNING,
                  "to stay near %d MB, the page holds only the strongest %zu of the %zu rows; "
                  "choose others with `show`",
                  megabytes, json_array_size(items), count);
}

clift_status clift_gather_regions(const clift_report *report, const clift_region_job *job,
                                  clift_error *err)
{
    const size_t heads = json_array_size(clift_report_setting(report, "heads"));
    clift_region_ranking ranking = {0};
    clift_status status = job->choose_ranking(report, &ranking, err);

    if (!status)
        status = clift_offer_regions(report, &ranking, err);
    clift_h5_input_close(ranking.file);
    if (status || (status = clift_selection_finish(report->selection, report->content, err)))
        return status;
    if (clift_report_tile_width(report))
        clift_limit_page(report, CLIFT_MIN(heads, clift_most_heads(report)));
    return job->fill(report, err);
}
