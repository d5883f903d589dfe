#include "tools/report/region_ranking.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/text_table.h"
#include "base/util.h"

enum { BLOCK_ROWS = 1024, NAME_COLUMN = 3, SUMMIT_COLUMN = 9 };

typedef struct {
    const clift_report *report;
    clift_h5_input *file;
    clift_region_ranking ranking;
    size_t rows;
    char *regions_path;
    clift_text_table *regions; /* null for the records of a FASTA file */
} region_scan;

/* A list that was sorted or filtered since the run would give rows each other's names. */
static clift_status name_from_regions(const region_scan *s, clift_candidate *window,
                                      clift_error *err)
{
    clift_text_row region;
    int64_t start, summit;
    const clift_status status = clift_text_table_next(s->regions, &region, err);
    if (status)
        return clift_wrap(err, status, "%s", s->regions_path);
    if (!region.count || !clift_parse_whole(region.fields[1], &start) ||
        !clift_parse_whole(region.fields[SUMMIT_COLUMN], &summit) ||
        start + summit != window->start + (window->end - window->start) / 2 ||
        /* bpnet-shap keeps only the first eight characters of a contig's name. */
        strncmp(region.fields[0], window->chrom, strlen(window->chrom)) != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s does not match row %zu of the results; it must stay as the run "
                          "wrote it",
                          s->regions_path, window->row);
    window->chrom = region.fields[0];
    window->name = strcmp(region.fields[NAME_COLUMN], ".") ? region.fields[NAME_COLUMN] : NULL;
    return CLIFT_OK;
}

static clift_status consider(const region_scan *s, clift_candidate window, clift_error *err)
{
    const clift_report *report = s->report;
    clift_status status;
    double strength;
    json_t *item;

    if ((status =
             clift_log_progress(&report->options->observer, "ranking", window.row, s->rows, err)) ||
        (s->regions && (status = name_from_regions(s, &window, err))) ||
        !clift_choice_wants(report->choice, &window) ||
        (status = s->ranking.measure(s->ranking.context, window.row, &strength, err)))
        return status;
    return clift_choice_offer(report->choice, &window, strength, &item, err);
}

static clift_status consider_block(const region_scan *s, size_t first, size_t count,
                                   clift_error *err)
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
        status = consider(s,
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

static clift_status open_regions(region_scan *s, clift_error *err)
{
    const char *name = clift_report_file(s->report, ".bed", 0);
    if (!name)
        return CLIFT_OK;
    if (!(s->regions_path = clift_join_path(s->report->folder, name)))
        return clift_out_of_memory(err);
    const clift_status status = clift_text_table_open(s->regions_path, &s->regions, err);
    return status ? clift_wrap(err, status, "%s", s->regions_path) : CLIFT_OK;
}

clift_status clift_choose_windows(const clift_report *report, clift_h5_input *file,
                                  clift_region_ranking ranking, clift_error *err)
{
    clift_extent extent;
    clift_status status = clift_h5_input_extent(file, "coords_start", &extent, err);
    if (status)
        return status;
    region_scan s = {.report = report, .file = file, .ranking = ranking, .rows = extent.rows};
    status = open_regions(&s, err);
    for (size_t first = 0; !status && first < s.rows; first += BLOCK_ROWS)
        status = consider_block(&s, first, CLIFT_MIN(s.rows - first, BLOCK_ROWS), err);
    clift_text_table_close(s.regions);
    free(s.regions_path);
    return status ? status : clift_choice_conclude(report->choice, report->content, err);
}

clift_status clift_put_start(json_t *object, clift_h5_input *file, size_t row, clift_error *err)
{
    int64_t *start;
    clift_status status = clift_h5_input_some_integers(file, "coords_start", row, 1, &start, err);
    if (!status)
        status = clift_put(object, "start", json_integer(*start), err);
    free(start);
    return status;
}

clift_status clift_put_prediction(json_t *item, clift_h5_input *file, size_t row, clift_error *err)
{
    json_t *prediction = json_object();
    clift_status status;
    if ((status = clift_put(item, "prediction", prediction, err)) ||
        (status = clift_put_start(prediction, file, row, err)))
        return status;
    return clift_put_row(prediction, "profile", file, "profile", row, err);
}
