#include "genome/bed_layout.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"

/* A signal and a p value that are both this large, whole, and inside the region are no accident. */
enum { LARGE_POSITION = 1000 };

/* What one row says of the claim that column 10 is not a summit. */
typedef enum { AGAINST, NEUTRAL, SUGGESTS, PROVES, VERDICTS } verdict;

typedef struct {
    verdict verdict;
    const char *format; /* that the row is in, if not narrowPeak */
} evidence;

typedef struct {
    int64_t first_line[VERDICTS];
    const char *format;
    bool has_broad_peak;
    size_t regions;
    size_t plainly_bed;        /* regions with blocks or a colour */
    size_t summits, midpoints; /* regions whose column 10 is 0 or more, and -1 */
    double summit_sum, width_sum;
} survey;

typedef struct {
    int64_t start, end;
} interval;

static bool parse_interval(const clift_text_row *row, int column, interval *out)
{
    return clift_parse_whole(row->fields[column], &out->start) &&
           clift_parse_whole(row->fields[column + 1], &out->end) && out->start <= out->end;
}

static bool overlap(interval a, interval b)
{
    return a.start <= b.end && b.start <= a.end;
}

static bool is_list(const char *field)
{
    return *field && !field[strspn(field, "0123456789,")];
}

/* BED12 with one block may have no commas, but its start is 0. That tells it from narrowPeak with a
 * window appended, whose end is never 0. */
static bool has_blocks(const clift_text_row *row)
{
    const char *sizes = row->fields[BLOCK_SIZES], *starts = row->fields[BLOCK_STARTS];
    return is_list(sizes) && is_list(starts) && (strchr(starts, ',') || !strcmp(starts, "0"));
}

static bool has_colour(const clift_text_row *row)
{
    const char *colour = row->fields[COLOUR];
    return is_list(colour) && strchr(colour, ',') != strrchr(colour, ',');
}

/* bedtools coverage appends a count, the bases covered, the length, and their ratio. */
static bool has_coverage(const clift_text_row *row, interval region)
{
    const int first = row->count - 4;
    interval covered_and_length;
    double ratio;
    return first > STRAND && first <= SUMMIT &&
           parse_interval(row, first + 1, &covered_and_length) &&
           covered_and_length.end == region.end - region.start && covered_and_length.start >= 0 &&
           clift_parse_number(row->fields[first + 3], &ratio) &&
           fabs(ratio * (double)covered_and_length.end - (double)covered_and_length.start) <= 1;
}

/* bedtools intersect and closest append a row of another file. */
static bool has_second_region(const clift_text_row *row, interval region)
{
    const char *contig = row->fields[STRAND + 1];
    interval other;
    return parse_interval(row, STRAND + 2, &other) && !strcmp(contig, row->fields[CONTIG]) &&
           (clift_bed_is_word(contig) || (other.start < other.end && overlap(region, other)));
}

static verdict judge_thick_part(const clift_text_row *row, interval region)
{
    const bool is_black = !strcmp(row->fields[COLOUR], "0") || !strcmp(row->fields[COLOUR], ".");
    interval thick;
    if (!parse_interval(row, THICK_START, &thick))
        return AGAINST;
    if (thick.end == 0) /* no thick part, or no statistics */
        return is_black ? NEUTRAL : AGAINST;
    if (!overlap(region, thick))
        return AGAINST;
    if (thick.start >= LARGE_POSITION || (thick.start == region.start && thick.end == region.end))
        return PROVES;
    return !is_black ? AGAINST : region.start > 0 ? SUGGESTS : NEUTRAL;
}

static evidence judge(const clift_text_row *row, interval region)
{
    if (has_blocks(row))
        return (evidence){PROVES, "BED12"};
    if (has_colour(row))
        return (evidence){PROVES, "BED with a colour in column 9"};
    if (has_coverage(row, region))
        return (evidence){PROVES, "the output of bedtools coverage"};
    if (has_second_region(row, region))
        return (evidence){PROVES, "BED with a second region from column 7"};
    if (!strcmp(row->fields[P_VALUE], "-1") && !strcmp(row->fields[Q_VALUE], "-1") &&
        !strcmp(row->fields[SIGNAL], "."))
        return (evidence){NEUTRAL, NULL}; /* what bedtools appends if there is no second region */
    return (evidence){judge_thick_part(row, region), "BED with a thick part in columns 7 and 8"};
}

static bool is_broad_peak(const clift_text_row *row, interval region)
{
    interval thick;
    return row->count == Q_VALUE + 1 && !(parse_interval(row, THICK_START, &thick) &&
                                          thick.start >= region.start && thick.end <= region.end);
}

static void add_row(survey *s, const clift_text_row *row, interval region)
{
    const evidence found = judge(row, region);
    int64_t summit;

    if (!s->first_line[found.verdict])
        s->first_line[found.verdict] = row->line;
    if (found.verdict >= SUGGESTS && !s->format)
        s->format = found.format;
    s->has_broad_peak |= is_broad_peak(row, region);
    s->regions++;
    s->plainly_bed += has_blocks(row) || has_colour(row);
    if (!clift_parse_whole(row->fields[SUMMIT], &summit))
        return;
    s->midpoints += summit == -1;
    if (summit >= 0) {
        s->summits++;
        s->summit_sum += (double)summit;
        s->width_sum += (double)(region.end - region.start);
    }
}

/* It ends early at a row that is no region, which the reader will refuse. */
static clift_status survey_rows(clift_bed_rows *rows, clift_bed_layout *layout, survey *s,
                                clift_error *err)
{
    clift_text_row row;
    clift_status status;
    interval region;

    while (!(status = clift_bed_rows_next(rows, &row, err)) && row.count) {
        bool mixed = false;
        if (!layout->mixed_line && (status = clift_bed_shows_mixed_blanks(rows, &row, &mixed, err)))
            break;
        if (mixed) {
            layout->mixed_line = row.line;
            *s = (survey){0};
            if ((status = clift_bed_rows_rewind(rows, true, err)))
                break;
        } else if (parse_interval(&row, START, &region)) {
            add_row(s, &row, region);
        } else {
            break;
        }
    }
    return status;
}

static bool contains_any(const char *text, const char *const *words)
{
    while (*words && !strcasestr(text, *words))
        words++;
    return *words != NULL;
}

static bool names_summit(const char *heading)
{
    return strcasestr(heading, "summit") || !strcasecmp(heading, "peak");
}

static bool names_another_number(const char *heading)
{
    static const char *const WORDS[] = {"count", "num",     "reads", "depth", "cover",
                                        "frac",  "score",   "block", "width", "length",
                                        "dist",  "overlap", NULL};
    return !names_summit(heading) && contains_any(heading, WORDS);
}

/* Peaks have their summits near the middle, but counts are mostly far below a region's length. */
static bool are_near_starts(const survey *s)
{
    enum { LEAST_MEAN_WIDTH = 20 };
    return s->width_sum >= LEAST_MEAN_WIDTH * (double)s->summits &&
           s->summit_sum < 0.1 * s->width_sum;
}

/* Why column 10 is no summit; "" if it may be one. */
static clift_error find_objection(const clift_bed_rows *rows, const survey *s)
{
    clift_error objection = {""};
    if (rows->first_columns <= SUMMIT)
        clift_error_set(&objection, "the file has no column 10");
    else if (names_another_number(rows->summit_heading))
        clift_error_set(&objection, "the header calls column 10 %s", rows->summit_heading);
    else if (!names_summit(rows->summit_heading) && s->format &&
             (s->first_line[PROVES] || !s->first_line[AGAINST]))
        clift_error_set(&objection, "the file is %s, not narrowPeak", s->format);
    return objection;
}

static void describe(const survey *s, const char *objection, bool has_summits,
                     clift_centring *centring)
{
    const bool is_guess = !centring->wanted && !centring->as_legacy_tools;
    clift_error *notice = &centring->notice;

    centring->chosen = has_summits && s->summits ? CLIFT_CENTRE_SUMMIT : CLIFT_CENTRE_MIDPOINT;
    clift_error_set(notice, "windows are centred on %s",
                    centring->chosen == CLIFT_CENTRE_SUMMIT ? "summits (start + column 10)"
                                                            : "midpoints");
    if (has_summits && s->midpoints)
        clift_error_append(notice, ", %s column 10 is -1",
                           s->summits ? "or on the midpoint where" : "as");
    if (centring->wanted)
        return;
    if (*objection)
        clift_error_append(notice, ", %s %s", has_summits ? "as in the tool, but" : "as",
                           objection);
    else if (are_near_starts(s))
        clift_error_append(notice, ", but these lie so near the starts that they may be counts");
    centring->is_doubtful = has_summits && (*objection || are_near_starts(s));
    if (is_guess && (s->summits || s->midpoints))
        clift_error_append(notice, "; set `centre` to %s if that is wrong",
                           has_summits ? "midpoint" : "summit");
}

static clift_status decide(const clift_bed_rows *rows, const survey *s, clift_centring *centring,
                           clift_bed_layout *layout, clift_error *err)
{
    const clift_error objection = find_objection(rows, s);
    const bool has_column = rows->first_columns > SUMMIT, is_narrow_peak = !*objection.message;
    const bool is_mixed = !is_narrow_peak && s->first_line[PROVES] && s->first_line[AGAINST];

    if ((unsigned)centring->wanted > CLIFT_CENTRE_MIDPOINT)
        return clift_fail(err, CLIFT_EINVAL, "`centre` must be auto, summit or midpoint, not %d",
                          (int)centring->wanted);
    if (centring->wanted == CLIFT_CENTRE_SUMMIT && !has_column && s->regions)
        return clift_fail(err, CLIFT_EINVAL,
                          "`centre` is summit, but line %" PRId64 " has %d columns, and summits "
                          "are in column 10; set it to midpoint",
                          rows->first_line, rows->first_columns);
    if (centring->wanted)
        layout->has_summits = centring->wanted == CLIFT_CENTRE_SUMMIT;
    else if (centring->as_legacy_tools)
        layout->has_summits = has_column && s->plainly_bed < s->regions;
    else if (has_column && is_mixed && !names_another_number(rows->summit_heading))
        return clift_fail(err, CLIFT_EFORMAT,
                          "line %" PRId64
                          " looks like narrowPeak, whose column 10 is a summit, but "
                          "line %" PRId64 " like %s; split the file, or set `centre` to summit or "
                          "midpoint",
                          s->first_line[AGAINST], s->first_line[PROVES], s->format);
    else
        layout->has_summits = is_narrow_peak;
    layout->is_assumed = is_narrow_peak && !centring->wanted;
    layout->has_statistics = layout->has_summits || is_narrow_peak ||
                             (!has_column && s->has_broad_peak && !s->first_line[PROVES]);
    describe(s, objection.message, layout->has_summits, centring);
    if (layout->mixed_line)
        clift_error_append(&centring->notice,
                           "; spaces separate columns as tabs do, as line %" PRId64 " shows",
                           layout->mixed_line);
    return CLIFT_OK;
}

clift_status clift_bed_find_layout(clift_bed_rows *rows, clift_centring *centring,
                                   clift_bed_layout *layout, clift_error *err)
{
    survey s = {0};
    clift_status status;

    *layout = (clift_bed_layout){0};
    if ((status = survey_rows(rows, layout, &s, err)) ||
        (status = decide(rows, &s, centring, layout, err)))
        return status;
    return clift_bed_rows_rewind(rows, layout->mixed_line > 0, err);
}
