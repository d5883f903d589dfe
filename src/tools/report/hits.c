/* Boxes from a file of regions, such as motif hits. */
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "genome/regions.h"
#include "tools/report/annotations.h"

enum { MOST_BOXES = 2000 }; /* of one file in one item */

typedef struct {
    const char *chrom; /* without chr */
    int64_t start, end;
} window;

typedef struct {
    const clift_report *report;
    window *windows; /* of the items */
    size_t found;    /* in all items */
    clift_name_buffer first_contig;
} hit_reader;

/* Fi-NeMo repeats a hit for each peak that holds it. */
static clift_status add_box(json_t *hits, const clift_region *hit, clift_error *err)
{
    json_t *boxes = json_object_get(hits, "boxes");
    json_t *box = json_pack(
        "{sI sI so ss#}", "start", (json_int_t)hit->start, "end", (json_int_t)hit->end, "name",
        clift_json_text(strcmp(hit->name, ".") ? hit->name : ""), "strand", &hit->strand, 1);
    const size_t kept = json_array_size(boxes);
    clift_status status = box ? CLIFT_OK : clift_out_of_memory(err);
    bool is_new = true;

    for (size_t i = kept; is_new && kept < MOST_BOXES && i-- > 0;)
        is_new = !json_equal(box, json_array_get(boxes, i));
    if (!status && is_new)
        status = kept < MOST_BOXES ? clift_append(hits, "boxes", json_incref(box), err)
                                   : clift_put(hits, "isCut", json_true(), err);
    json_decref(box);
    return status;
}

static json_t *last_hits(const json_t *item)
{
    const json_t *files = json_object_get(item, "hits");
    return json_array_get(files, json_array_size(files) - 1);
}

static clift_status place_hit(const clift_region *hit, void *context, clift_error *err)
{
    hit_reader *reader = context;
    const json_t *items = clift_report_items(reader->report);
    clift_status status = CLIFT_OK;

    if (!*reader->first_contig.text)
        reader->first_contig = clift_named("%s", hit->contig);
    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        const window *w = &reader->windows[i];
        if (hit->start < w->end && hit->end > w->start &&
            !strcmp(clift_without_chr(hit->contig), w->chrom)) {
            reader->found++;
            status = add_box(last_hits(json_array_get(items, i)), hit, err);
        }
    }
    return status;
}

static void log_outcome(const hit_reader *reader, const char *path)
{
    const clift_observer *observer = &reader->report->options->observer;
    const json_t *items = clift_report_items(reader->report);
    bool is_cut = false;

    for (size_t i = 0; i < json_array_size(items); i++)
        is_cut |= json_object_get(last_hits(json_array_get(items, i)), "isCut") != NULL;
    if (is_cut)
        clift_log(observer, CLIFT_WARNING,
                  "%s has more than %d hits in one row, and only the first are drawn; filter the "
                  "file",
                  path, MOST_BOXES);
    if (!reader->found)
        clift_log(observer, CLIFT_WARNING,
                  "no hit of %s lies in the rows shown; its first is on the contig %s", path,
                  reader->first_contig.text);
}

clift_status clift_add_hits(const clift_report *report, const char *path, clift_error *err)
{
    const json_t *items = clift_report_items(report);
    hit_reader reader = {
        report, .windows = clift_allocate(report->memory, json_array_size(items), sizeof(window))};
    clift_status status = reader.windows ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t i = 0; !status && i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        reader.windows[i] =
            (window){clift_without_chr(clift_json_member_text(item, "chrom")),
                     clift_member_position(item, "start"), clift_member_position(item, "end")};
        status = clift_append(item, "hits",
                              json_pack("{so s[]}", "path", clift_json_text(path), "boxes"), err);
    }
    if (status)
        return status;
    if ((status = clift_regions_read(path, &report->options->observer,
                                     &(clift_centring){.wanted = CLIFT_CENTRE_MIDPOINT}, place_hit,
                                     &reader, err)))
        return clift_wrap(err, status, "%s", path);
    log_outcome(&reader, path);
    return CLIFT_OK;
}
