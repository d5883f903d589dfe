#include "tools/report/region_scan.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "genome/bed_rows.h"

enum { BLOCK_ROWS = 1024 };

typedef struct {
    const clift_report *report;
    clift_h5_input *file;
    clift_scan_visitor *visit;
    void *context;
    size_t rows;
    int64_t tile_width; /* 0 if no tiles are joined */
    clift_path regions_path;
    clift_text_table *regions; /* null for the records of a FASTA file */
    clift_candidate open;      /* the region whose tiles are being read; no `chrom` if none is */
    clift_buffer chrom, name;  /* its texts */
} region_scan;

int64_t clift_report_tile_width(const clift_report *report)
{
    return (int64_t)clift_json_count(json_object_get(report->run, "inputs"), "tile_width");
}

static bool is_reversed(const region_scan *s, char strand)
{
    return strand == '-' && json_is_true(clift_report_setting(s->report, "stranded"));
}

/* A list that was sorted or filtered since the run would give rows each other's names. */
static clift_status read_region(const region_scan *s, clift_candidate *window, clift_error *err)
{
    clift_region_identity *region = &window->region;
    const int64_t middle = window->start + (window->end - window->start) / 2;
    clift_text_row line;
    int64_t summit;
    const clift_status status = clift_text_table_next(s->regions, &line, err);
    if (status)
        return clift_wrap(err, status, "%s", s->regions_path.text);
    if (!line.count || !clift_parse_whole(line.fields[START], &region->start) ||
        !clift_parse_whole(line.fields[END], &region->end) ||
        !clift_parse_whole(line.fields[SUMMIT], &summit) ||
        /* Reversing a window can move its middle by a base. */
        llabs(region->start + summit - middle) > is_reversed(s, *line.fields[STRAND]) ||
        /* bpnet-shap keeps only the first eight characters of a contig's name, and BED has no ". */
        strncmp(line.fields[CONTIG], window->chrom, strcspn(window->chrom, "\"")) != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s does not match row %zu of the results; it must stay as the run "
                          "wrote it",
                          s->regions_path.text, window->row);
    window->chrom = line.fields[CONTIG];
    window->name = strcmp(line.fields[NAME], ".") ? line.fields[NAME] : NULL;
    region->is_tiled = s->tile_width > 0;
    region->centre = clift_report_tile_width(s->report) ? 0 : region->start + summit;
    region->strand = *line.fields[STRAND];
    return CLIFT_OK;
}

static clift_scanned_region open_region(const region_scan *s)
{
    return (clift_scanned_region){
        s->open, .tiles = {s->open.row, 1, .is_reversed = is_reversed(s, s->open.region.strand)}};
}

/* The positions [from, to) of the open region. It needs one more tile on either side than those
 * that lie there, to know where they are cut. */
static clift_scanned_region part_of(const region_scan *s, int64_t from, int64_t to)
{
    const clift_region_identity whole = s->open.region;
    clift_scanned_region part = open_region(s);
    const size_t first = (from - whole.start) / s->tile_width;
    const size_t last = (to - 1 - whole.start) / s->tile_width;

    part.is_part = from > whole.start || to < whole.end;
    part.candidate.row += first;
    part.candidate.more_rows = last - first;
    part.candidate.start = part.candidate.region.start = part.tiles.from = from;
    part.candidate.end = part.candidate.region.end = part.tiles.to = to;
    part.tiles.row = part.candidate.row - (first > 0);
    part.tiles.count = (first > 0) + (last - first + 1) + (last < s->open.more_rows);
    return part;
}

static clift_status visit_open_region(const region_scan *s, clift_error *err)
{
    const clift_region_identity whole = s->open.region;
    const bool is_long = whole.end - whole.start > CLIFT_LONGEST_DRAWN;
    clift_status status = CLIFT_OK;

    if (!s->open.chrom)
        return CLIFT_OK;
    if (!s->open.more_rows) {
        const clift_scanned_region region = open_region(s);
        return s->visit(&region, s->context, err);
    }
    for (int64_t from = whole.start, to; !status && from < whole.end; from = to) {
        to = is_long ? CLIFT_MIN(CLIFT_ROUND_UP(from + 1, CLIFT_LONGEST_DRAWN), whole.end)
                     : whole.end;
        const clift_scanned_region part = part_of(s, from, to);
        status = s->visit(&part, s->context, err);
    }
    return status;
}

/* Tiles abut, but for a region's last, which overlaps the one before it. */
static bool is_next_tile(const region_scan *s, const clift_candidate *row)
{
    const clift_region_identity so_far = s->open.region, next = row->region;
    const int64_t width = s->tile_width;

    return width && s->open.chrom && next.end - next.start == width &&
           so_far.end - so_far.start == width * (int64_t)(1 + s->open.more_rows) &&
           next.start <= so_far.end && next.end > so_far.end && next.strand == so_far.strand &&
           !strcmp(row->chrom, s->open.chrom) &&
           !strcmp(row->name ? row->name : ".", s->open.name ? s->open.name : ".");
}

/* Points `text` at a copy in the buffer. */
static clift_status keep_text(const char **text, clift_buffer *buffer, clift_error *err)
{
    if (!*text)
        return CLIFT_OK;
    buffer->size = 0;
    const clift_status status = clift_buffer_append(buffer, *text, strlen(*text) + 1, err);
    *text = (const char *)buffer->data;
    return status;
}

static clift_status add_row(region_scan *s, clift_candidate row, clift_error *err)
{
    clift_status status;

    if ((status =
             clift_log_progress(&s->report->options->observer, "ranking", row.row, s->rows, err)) ||
        (s->regions && (status = read_region(s, &row, err))))
        return status;
    if (!s->regions) /* records may share a name */
        row.region.centre = (int64_t)row.row;
    if (is_next_tile(s, &row)) {
        s->open.more_rows++;
        s->open.region.end = row.region.end;
        return CLIFT_OK;
    }
    if ((status = visit_open_region(s, err)))
        return status;
    s->open = row;
    status = keep_text(&s->open.chrom, &s->chrom, err);
    return status ? status : keep_text(&s->open.name, &s->name, err);
}

static clift_status add_block(region_scan *s, size_t first, size_t count, clift_error *err)
{
    char **chroms = NULL;
    int64_t *starts = NULL, *ends = NULL;
    clift_status status;

    if (!(status =
              clift_h5_input_some_strings(s->file, "coords_chrom", first, count, &chroms, err)) &&
        !(status =
              clift_h5_input_some_integers(s->file, "coords_start", first, count, &starts, err)))
        status = clift_h5_input_some_integers(s->file, "coords_end", first, count, &ends, err);
    for (size_t i = 0; !status && i < count; i++)
        status = add_row(s,
                         (clift_candidate){.row = first + i,
                                           .name = chroms[i],
                                           .chrom = chroms[i],
                                           .start = starts[i],
                                           .end = ends[i]},
                         err);
    free(ends);
    free(starts);
    free((void *)chroms);
    return status;
}

static clift_status open_scan(region_scan *s, clift_error *err)
{
    const char *regions = clift_report_file(s->report, ".bed", 0);
    clift_extent starts;
    clift_status status = clift_h5_input_extent(s->file, "coords_start", &starts, err);

    if (status)
        return status;
    s->rows = starts.rows;
    if (!regions)
        return CLIFT_OK;
    s->regions_path = clift_path_in(s->report->folder, regions);
    status = clift_text_table_open(s->regions_path.text, &s->regions, err);
    return status ? clift_wrap(err, status, "%s", s->regions_path.text) : CLIFT_OK;
}

clift_status clift_scan_regions(const clift_report *report, clift_h5_input *file, bool joins_tiles,
                                clift_scan_visitor *visit, void *context, clift_error *err)
{
    region_scan s = {report, file, visit, context,
                     .tile_width = joins_tiles ? clift_report_tile_width(report) : 0};
    clift_status status = open_scan(&s, err);

    for (size_t first = 0; !status && first < s.rows; first += BLOCK_ROWS)
        status = add_block(&s, first, CLIFT_MIN(s.rows - first, BLOCK_ROWS), err);
    if (!status)
        status = visit_open_region(&s, err);
    free(s.chrom.data);
    free(s.name.data);
    clift_text_table_close(s.regions);
    return status;
}
