#include "tools/report/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "genome/locus.h"
#include "tools/report/content.h"

enum { DEFAULT_TOP = 20 };

/* Any text may be a name. Some can also be read as a locus. */
typedef struct {
    const char *text;
    size_t chrom_length; /* 0 if it is not a locus */
    int64_t start, end;  /* as in BED */
    bool found;
} request;

typedef struct {
    double strength, tie_break;
    json_t *item;
} entry;

struct clift_selection {
    const clift_report_options *options;
    size_t rows, wanted; /* so far */
    const request *focus;
    size_t capacity, count;
    entry best[CLIFT_REPORT_MOST_ROWS];
    request requests[];
};

static request parse_request(const char *text)
{
    clift_locus locus;
    if (!clift_locus_parse(text, &locus) || locus.end <= locus.start)
        return (request){.text = text};
    return (request){text, locus.contig_length, .start = locus.start, .end = locus.end};
}

static bool has_filter(const clift_report_options *options)
{
    return options->row_count || options->wanted_count;
}

clift_status clift_selection_create(const clift_report_options *options, clift_selection **out,
                                    clift_error *err)
{
    *out = NULL;
    if (options->top < 0 || options->top > CLIFT_REPORT_MOST_ROWS)
        return clift_fail(err, CLIFT_EINVAL, "a report shows 1 to %d rows, not %d",
                          CLIFT_REPORT_MOST_ROWS, options->top);
    clift_selection *selection =
        calloc(1, sizeof *selection + options->wanted_count * sizeof(request));
    if (!selection)
        return clift_out_of_memory(err);
    selection->options = options;
    selection->capacity = options->top          ? options->top
                          : has_filter(options) ? CLIFT_REPORT_MOST_ROWS
                                                : DEFAULT_TOP;
    for (size_t i = 0; i < options->wanted_count; i++)
        selection->requests[i] = parse_request(options->wanted[i]);
    *out = selection;
    return CLIFT_OK;
}

void clift_selection_free(clift_selection *selection)
{
    for (size_t i = 0; selection && i < selection->count; i++)
        json_decref(selection->best[i].item);
    free(selection);
}

static size_t chr_prefix(const char *name)
{
    return strncmp(name, "chr", 3) ? 0 : 3;
}

static bool overlaps(const request *locus, const clift_candidate *candidate)
{
    if (!locus->chrom_length || !candidate->chrom || locus->end <= candidate->start ||
        candidate->end <= locus->start)
        return false;
    const char *chrom = candidate->chrom + chr_prefix(candidate->chrom);
    const size_t prefix = chr_prefix(locus->text), length = locus->chrom_length - prefix;
    return strlen(chrom) == length && !strncmp(chrom, locus->text + prefix, length);
}

bool clift_selection_wants(clift_selection *selection, const clift_candidate *candidate)
{
    const clift_report_options *options = selection->options;
    bool wanted = !has_filter(options);
    selection->focus = NULL;
    for (size_t i = 0; i < options->row_count; i++)
        wanted |= options->rows[i] == candidate->row;
    for (request *r = selection->requests; r < selection->requests + options->wanted_count; r++) {
        if (overlaps(r, candidate))
            selection->focus = r;
        if (selection->focus == r || (candidate->name && !strcmp(candidate->name, r->text)))
            wanted = r->found = true;
    }
    selection->rows++;
    selection->wanted += wanted;
    return wanted;
}

static json_t *text_or_null(const char *text)
{
    return text ? clift_json_text(text) : json_null();
}

static json_t *describe(const clift_candidate *candidate, double strength, const request *focus)
{
    // clang-format off
    return json_pack("{sI so so sI sI so so}",
        "row", (json_int_t)candidate->row,
        "name", text_or_null(candidate->name),
        "chrom", text_or_null(candidate->chrom),
        "start", (json_int_t)candidate->start,
        "end", (json_int_t)candidate->end,
        "strength", isfinite(strength) ? json_real(strength) : json_null(),
        "focus", focus ? json_pack("[II]", (json_int_t)focus->start, (json_int_t)focus->end)
                       : json_null());
    // clang-format on
}

static bool is_weaker(entry a, entry b)
{
    return a.strength != b.strength ? a.strength < b.strength : a.tie_break < b.tie_break;
}

clift_status clift_selection_offer(clift_selection *selection, const clift_candidate *candidate,
                                   double strength, json_t **item, clift_error *err)
{
    entry offered = {isnan(strength) ? -INFINITY : strength, candidate->tie_break, NULL};
    size_t place = selection->count;
    while (place > 0 && is_weaker(selection->best[place - 1], offered))
        place--;
    *item = NULL;
    if (place == selection->capacity)
        return CLIFT_OK;
    if (!(*item = offered.item = describe(candidate, strength, selection->focus)))
        return clift_out_of_memory(err);
    if (selection->count == selection->capacity)
        json_decref(selection->best[--selection->count].item);
    memmove(selection->best + place + 1, selection->best + place,
            (selection->count++ - place) * sizeof(entry));
    selection->best[place] = offered;
    return CLIFT_OK;
}

static clift_status check_found(const clift_selection *selection, clift_error *err)
{
    const clift_report_options *options = selection->options;
    for (size_t i = 0; i < options->row_count; i++)
        if (options->rows[i] >= selection->rows)
            return clift_fail(err, CLIFT_EINVAL,
                              "there is no row %zu: the run has %zu, counted from 0",
                              options->rows[i], selection->rows);
    for (const request *r = selection->requests; r < selection->requests + options->wanted_count;
         r++) {
        if (r->found)
            continue;
        if (r->chrom_length)
            return clift_fail(err, CLIFT_EINVAL, "no row of the run overlaps %s", r->text);
        return clift_fail(err, CLIFT_EINVAL,
                          "no row of the run is named \"%s\", and that is not CHR:START-END or "
                          "CHR:POSITION either; to choose by number, use `rows`",
                          r->text);
    }
    return CLIFT_OK;
}

clift_status clift_selection_finish(const clift_selection *selection, json_t *content,
                                    clift_error *err)
{
    const clift_report_options *options = selection->options;
    clift_status status;
    if ((status = check_found(selection, err)) ||
        (status = clift_put(content, "rows", json_integer(selection->rows), err)) ||
        (status = clift_put(content, "wanted", json_integer(selection->wanted), err)) ||
        (status = clift_put(content, "items", json_array(), err)))
        return status;
    for (size_t i = 0; i < selection->count; i++)
        if (json_array_append(json_object_get(content, "items"), selection->best[i].item))
            return clift_out_of_memory(err);
    if (has_filter(options) && !options->top && selection->wanted > selection->count)
        clift_log(&options->observer, CLIFT_WARNING,
                  "%zu rows were asked for, and a report shows only the strongest %zu",
                  selection->wanted, selection->count);
    return CLIFT_OK;
}
