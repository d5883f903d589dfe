#include "tools/report/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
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
    double strength;
    clift_candidate candidate; /* its texts are the item's */
    size_t model;
    json_t *item;
} entry;

struct clift_selection {
    const clift_report_options *options;
    size_t model;
    size_t rows, wanted;           /* of this model, so far */
    size_t most_rows, most_wanted; /* of any model */
    size_t row_end;                /* after the last row of any model's results */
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

void clift_selection_next_model(clift_selection *selection)
{
    selection->model++;
    selection->rows = selection->wanted = 0;
}

const char *clift_without_chr(const char *contig)
{
    return contig + (strncmp(contig, "chr", 3) ? 0 : 3);
}

static bool overlaps(const request *locus, const clift_candidate *candidate)
{
    if (!locus->chrom_length || !candidate->chrom || locus->end <= candidate->start ||
        candidate->end <= locus->start)
        return false;
    const char *chrom = clift_without_chr(candidate->chrom),
               *asked = clift_without_chr(locus->text);
    const size_t length = locus->text + locus->chrom_length - asked;
    return strlen(chrom) == length && !strncmp(chrom, asked, length);
}

bool clift_selection_wants(clift_selection *selection, const clift_candidate *candidate)
{
    const clift_report_options *options = selection->options;
    const size_t row_end = candidate->row + 1 + candidate->more_rows;
    bool wanted = !has_filter(options);
    selection->focus = NULL;
    for (size_t i = 0; i < options->row_count; i++)
        wanted |= options->rows[i] >= candidate->row && options->rows[i] < row_end;
    for (request *r = selection->requests; r < selection->requests + options->wanted_count; r++) {
        if (overlaps(r, candidate))
            selection->focus = r;
        if (selection->focus == r || (candidate->name && !strcmp(candidate->name, r->text)))
            wanted = r->found = true;
    }
    selection->rows++;
    selection->wanted += wanted;
    selection->most_rows = CLIFT_MAX(selection->most_rows, selection->rows);
    selection->most_wanted = CLIFT_MAX(selection->most_wanted, selection->wanted);
    selection->row_end = CLIFT_MAX(selection->row_end, row_end);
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
        "strength", clift_number_or_null(strength),
        "focus", focus ? json_pack("[II]", (json_int_t)focus->start, (json_int_t)focus->end)
                       : json_null());
    // clang-format on
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

double clift_likeness(const clift_candidate *a, const clift_candidate *b)
{
    const clift_region_identity x = a->region, y = b->region;
    const int64_t shared = CLIFT_MIN(x.end, y.end) - CLIFT_MAX(x.start, y.start);
    const int64_t covered = CLIFT_MAX(x.end, y.end) - CLIFT_MIN(x.start, y.start);
    const bool is_near = shared == covered || (x.is_tiled && y.is_tiled && 2 * shared > covered);

    if (!is_near || x.centre != y.centre || x.strand != y.strand ||
        !is_same_text(a->chrom, b->chrom) || !is_same_text(a->name, b->name))
        return 0;
    return covered ? (double)shared / (double)covered : 1;
}

static bool is_weaker(const entry *a, const entry *b)
{
    return a->strength != b->strength ? a->strength < b->strength
                                      : a->candidate.tie_break < b->candidate.tie_break;
}

/* The entry in which an earlier model offered the same region; `count` if there is none. */
static size_t find_twin(const clift_selection *selection, const clift_candidate *candidate)
{
    size_t twin = selection->count;
    double best = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const entry *other = &selection->best[i];
        const double likeness =
            other->model < selection->model ? clift_likeness(&other->candidate, candidate) : 0;
        if (likeness > best) {
            best = likeness;
            twin = i;
        }
    }
    return twin;
}

clift_status clift_selection_offer(clift_selection *selection, const clift_candidate *candidate,
                                   double strength, json_t **item, clift_error *err)
{
    entry offered = {isnan(strength) ? -INFINITY : strength, *candidate, .model = selection->model};
    entry *best = selection->best;
    size_t place = selection->count;

    *item = NULL;
    while (place > 0 && is_weaker(&best[place - 1], &offered))
        place--;
    if (place == selection->capacity)
        return CLIFT_OK;
    /* The entry that makes room: the twin, or else the last. */
    const size_t leaving = CLIFT_MIN(find_twin(selection, candidate), selection->capacity - 1);
    if (leaving < place)
        return CLIFT_OK;
    if (!(*item = offered.item = describe(candidate, strength, selection->focus)))
        return clift_out_of_memory(err);
    offered.candidate.name = json_string_value(json_object_get(*item, "name"));
    offered.candidate.chrom = json_string_value(json_object_get(*item, "chrom"));
    if (leaving < selection->count)
        json_decref(best[leaving].item);
    else
        selection->count++;
    memmove(best + place + 1, best + place, (leaving - place) * sizeof(entry));
    best[place] = offered;
    return CLIFT_OK;
}

const clift_candidate *clift_selection_chosen(const clift_selection *selection, size_t item)
{
    return &selection->best[item].candidate;
}

static clift_status check_found(const clift_selection *selection, clift_error *err)
{
    const clift_report_options *options = selection->options;
    for (size_t i = 0; i < options->row_count; i++)
        if (options->rows[i] >= selection->row_end)
            return clift_fail(err, CLIFT_EINVAL,
                              "there is no row %zu: the run has %zu, counted from 0",
                              options->rows[i], selection->row_end);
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
    /* Models with regions of their own can together have more than any one of them. */
    const size_t wanted = CLIFT_MAX(selection->most_wanted, selection->count);
    const size_t rows = CLIFT_MAX(selection->most_rows, wanted);
    clift_status status;
    if ((status = check_found(selection, err)) ||
        (status = clift_put(content, "rows", json_integer((json_int_t)rows), err)) ||
        (status = clift_put(content, "wanted", json_integer((json_int_t)wanted), err)) ||
        (status = clift_put(content, "items", json_array(), err)))
        return status;
    for (size_t i = 0; i < selection->count; i++)
        if (json_array_append(json_object_get(content, "items"), selection->best[i].item))
            return clift_out_of_memory(err);
    if (has_filter(options) && !options->top && wanted > selection->count)
        clift_log(&options->observer, CLIFT_WARNING,
                  "%zu rows were asked for, and a report shows only the strongest %zu", wanted,
                  selection->count);
    return CLIFT_OK;
}
