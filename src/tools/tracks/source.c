#include "tools/tracks/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "base/util.h"
#include "genome/regions.h"

enum { ACGT = 4 };

typedef enum {
    HYPOTHETICAL, /* (width, 4) scores; `other` is the one-hot sequence */
    PROJECTED,    /* (4, width) scores, zero but at the present base */
    COUNTS,       /* (width, tracks) */
    PROBABILITIES /* (width); `other` is the log of the total */
} content;

typedef struct clift_source_layout {
    content content;
    const char *values, *other;
    /* Without any of these, the regions are in a BED file beside it. */
    const char *contigs, *starts, *ends, *centres;
    const char *track_infix; /* before the number of a track, where there are several */
} layout;

static const layout LAYOUTS[] = {
    /* clift shap and ism, and bpnet-shap */
    {HYPOTHETICAL, "hyp_scores", "input_seqs", "coords_chrom", "coords_start", "coords_end", NULL,
     NULL},
    /* clift predict */
    {COUNTS, "profile", NULL, "coords_chrom", "coords_start", "coords_end", NULL, "_"},
    /* bpnet-predict */
    {COUNTS, "predictions/pred_profs", NULL, "coords/coords_chrom", "coords/coords_start",
     "coords/coords_end", NULL, "_track_"},
    /* chrombpnet pred_bw */
    {PROBABILITIES, "predictions/profs", "predictions/logcounts", "coords/coords_chrom", NULL, NULL,
     "coords/coords_center", NULL},
    /* chrombpnet contribs_bw */
    {PROJECTED, "projected_shap/seq", NULL, NULL, NULL, NULL, NULL, NULL},
};

static void cut_suffix(char *text, const char *suffix)
{
    const size_t length = strlen(text), cut = strlen(suffix);
    if (length > cut && strcmp(text + length - cut, suffix) == 0)
        text[length - cut] = 0;
}

static clift_status wrong_shape(const char *path, const char *what, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "%s: the shape of %s does not fit the other datasets",
                      path, what);
}

static clift_status read_spans(clift_track_source *source, const char *path, clift_error *err)
{
    const layout *l = source->layout;
    int64_t *ends = NULL;
    clift_status status;

    if (!(status = clift_h5_input_integers(source->file, l->starts, source->rows, &source->starts,
                                           err)) &&
        !(status = clift_h5_input_integers(source->file, l->ends, source->rows, &ends, err)))
        source->width = (size_t)ends[0] - (size_t)source->starts[0];
    for (size_t row = 0; !status && row < source->rows; row++)
        if ((size_t)ends[row] - (size_t)source->starts[row] != source->width)
            status = wrong_shape(path, l->ends, err);
    free(ends);
    return status;
}

typedef clift_status row_visitor(const clift_region *region, clift_track_source *source, size_t row,
                                 clift_error *err);

typedef struct {
    clift_track_source *source;
    row_visitor *visit;
    size_t count;
} region_list;

static clift_status visit_row(const clift_region *region, void *context, clift_error *err)
{
    region_list *list = context;
    if (list->count == list->source->rows)
        return clift_fail(err, CLIFT_EFORMAT, "there are more regions than rows of scores");
    return list->visit(region, list->source, list->count++, err);
}

/* Visits each row's region in a BED file. */
static clift_status read_regions(clift_track_source *source, const char *bed, const char *path,
                                 row_visitor *visit, clift_error *err)
{
    region_list list = {source, visit, 0};
    const clift_status status = clift_regions_read(
        bed, NULL, &(clift_centring){.as_legacy_tools = true}, visit_row, &list, err);

    if (status)
        return clift_wrap(err, status, "%s, which holds the coordinates of %s", bed, path);
    if (list.count < source->rows)
        return clift_fail(err, CLIFT_EFORMAT, "%s has %zu regions, but %s has %zu rows", bed,
                          list.count, path, source->rows);
    return CLIFT_OK;
}

/* The region must agree with any coordinates that the source has. */
static clift_status take_coordinates(const clift_region *region, clift_track_source *source,
                                     size_t row, clift_error *err)
{
    const int64_t start = region->centre - (int64_t)(source->width / 2);

    if (!source->contigs[row])
        source->starts[row] = start;
    else if (source->starts[row] != start ||
             !clift_has_prefix(region->contig, source->contigs[row]))
        return clift_fail(err, CLIFT_EFORMAT, "this is not the region of row %zu", row + 1);
    source->contigs[row] = clift_allocate_text(&source->memory, "%s", region->contig);
    return source->contigs[row] ? CLIFT_OK : clift_out_of_memory(err);
}

/* PREFIX.HEAD_scores.h5 has no coordinates: they are in PREFIX.interpreted_regions.bed. */
static clift_status read_interpreted_regions(clift_track_source *source, const char *path,
                                             clift_error *err)
{
    char bed[PATH_MAX];
    snprintf(bed, sizeof bed, "%s", path);
    cut_suffix(bed, ".counts_scores.h5");
    cut_suffix(bed, ".profile_scores.h5");
    snprintf(bed + strlen(bed), sizeof bed - strlen(bed), ".interpreted_regions.bed");
    source->contigs = calloc(source->rows, sizeof *source->contigs);
    source->starts = calloc(source->rows, sizeof *source->starts);
    return source->contigs && source->starts
               ? read_regions(source, bed, path, take_coordinates, err)
               : clift_out_of_memory(err);
}

static clift_path path_beside(const char *path, const char *name)
{
    return clift_path_of("%.*s/%s", (int)(strrchr(path, '/') - path), path, name);
}

/* bpnet-shap truncates contig names to eight bytes, but they are complete in its list of peaks. */
static clift_status restore_names(clift_track_source *source, const char *path, clift_error *err)
{
    const clift_path bed = path_beside(path, "peaks_valid_scores.bed");
    bool any_cut = false, found = false;
    for (size_t row = 0; row < source->rows; row++)
        any_cut |= strlen(source->contigs[row]) == 8;
    const clift_status status = any_cut ? clift_path_find(bed.text, &found, err) : CLIFT_OK;
    return found ? read_regions(source, bed.text, path, take_coordinates, err) : status;
}

static clift_status read_coordinates(clift_track_source *source, const char *path, clift_error *err)
{
    const layout *l = source->layout;
    clift_status status;

    if (l->contigs && (status = clift_h5_input_strings(source->file, l->contigs, source->rows,
                                                       &source->contigs, err)))
        return status;
    if (l->starts) {
        status = read_spans(source, path, err);
        return status || l->content != HYPOTHETICAL ? status : restore_names(source, path, err);
    }
    source->width = source->row_values / (l->content == PROJECTED ? ACGT : 1);
    if (!l->centres)
        return read_interpreted_regions(source, path, err);
    status = clift_h5_input_integers(source->file, l->centres, source->rows, &source->starts, err);
    for (size_t row = 0; !status && row < source->rows; row++)
        source->starts[row] -= (int64_t)(source->width / 2);
    return status;
}

static clift_status note_strand(const clift_region *region, clift_track_source *source, size_t row,
                                clift_error *err)
{
    (void)err;
    source->is_reversed[row] = region->strand == '-';
    return CLIFT_OK;
}

/* A stranded run stores each row on the strand that regions.bed gives it. */
static clift_status read_strands(clift_track_source *source, const char *path, const json_t *record,
                                 clift_error *err)
{
    if (!json_is_true(json_object_get(json_object_get(record, "settings"), "stranded")))
        return CLIFT_OK;
    source->opposite_tracks = json_object_get(json_object_get(record, "inputs"), "opposite_tracks");
    if (!(source->is_reversed = calloc(source->rows, sizeof *source->is_reversed)))
        return clift_out_of_memory(err);
    return read_regions(source, path_beside(path, "regions.bed").text, path, note_strand, err);
}

static bool is_reversed(const clift_track_source *source, size_t row)
{
    return source->is_reversed && source->is_reversed[row];
}

/* A profile that is shorter than its row's span lies in the middle. */
static void centre_profiles(clift_track_source *source, size_t positions)
{
    const size_t before = source->width / 2 - positions / 2,
                 after = source->width - positions - before;
    for (size_t row = 0; row < source->rows; row++)
        source->starts[row] += (int64_t)(is_reversed(source, row) ? after : before);
    source->width = positions;
}

static clift_status check_shapes(clift_track_source *source, clift_extent values, const char *path,
                                 clift_error *err)
{
    const layout *l = source->layout;
    const size_t width = source->width, depth = width ? values.row_values / width : 0;
    const bool scores = l->content == HYPOTHETICAL || l->content == PROJECTED;
    clift_extent other;
    clift_status status;

    if (!depth || depth * width != values.row_values || depth > INT_MAX ||
        (scores && (depth != ACGT || values.shape[l->content == HYPOTHETICAL] != ACGT)))
        return wrong_shape(path, l->values, err);
    source->tracks = scores ? 1 : (int)depth;
    if (!l->other)
        return CLIFT_OK;
    if ((status = clift_h5_input_extent(source->file, l->other, &other, err)))
        return status;
    return other.rows == values.rows && other.row_values == (scores ? values.row_values : 1)
               ? CLIFT_OK
               : wrong_shape(path, l->other, err);
}

static clift_status open_path(clift_track_source *source, const char *path, const json_t *record,
                              clift_error *err)
{
    clift_extent values;
    clift_status status;

    if ((status = clift_h5_input_open(path, &source->file, err)))
        return status;
    for (size_t i = 0; !status && !source->layout && i < CLIFT_COUNT(LAYOUTS); i++) {
        bool holds;
        status = clift_h5_input_holds(source->file, LAYOUTS[i].values, &holds, err);
        source->layout = holds ? &LAYOUTS[i] : NULL;
    }
    if (!source->layout ||
        (status = clift_h5_input_extent(source->file, source->layout->values, &values, err)) ||
        !values.rows)
        return status;
    source->rows = values.rows;
    source->row_values = values.row_values;
    if ((status = read_coordinates(source, path, err)) ||
        (status = read_strands(source, path, record, err)))
        return status;
    if (strcmp(source->layout->values, "profile") == 0 && values.shape[0] < source->width)
        centre_profiles(source, values.shape[0]);
    const layout *l = source->layout;
    if ((status = check_shapes(source, values, path, err)) ||
        (status = clift_shared_rows_open(&source->values, source->file, l->values, err)))
        return status;
    return l->other ? clift_shared_rows_open(&source->other, source->file, l->other, err)
                    : CLIFT_OK;
}

clift_status clift_track_source_open(clift_track_source *source, const char *folder,
                                     const char *name, const json_t *record, clift_error *err)
{
    char *path = clift_join_path(folder, name);
    const clift_status status =
        path ? open_path(source, path, record, err) : clift_out_of_memory(err);

    snprintf(source->stem.text, sizeof source->stem.text, "%s", name);
    cut_suffix(source->stem.text, ".h5");
    if (source->layout && source->layout->content == PROBABILITIES)
        cut_suffix(source->stem.text, "_predictions");
    free(path);
    return status;
}

void clift_track_source_drop_coordinates(clift_track_source *source)
{
    free(source->contigs);
    free(source->starts);
    source->contigs = NULL;
    source->starts = NULL;
    clift_allocations_release(&source->memory);
}

void clift_track_source_close(clift_track_source *source)
{
    clift_shared_rows_close(&source->values);
    clift_shared_rows_close(&source->other);
    clift_h5_input_close(source->file);
    free(source->is_reversed);
    clift_track_source_drop_coordinates(source);
}

clift_name_buffer clift_track_source_stem(const clift_track_source *source, int track)
{
    clift_name_buffer stem = source->stem;
    const size_t length = strlen(stem.text);
    if (source->tracks > 1)
        snprintf(stem.text + length, sizeof stem.text - length, "%s%d", source->layout->track_infix,
                 track);
    return stem;
}

static void combine(const clift_track_source *source, const float *stored, const float *other,
                    int track, float *values)
{
    const layout *l = source->layout;
    const size_t width = source->width;

    for (size_t i = 0; i < width; i++) {
        values[i] = l->content == COUNTS          ? stored[i * source->tracks + track]
                    : l->content == PROBABILITIES ? stored[i] * expf(*other)
                                                  : 0;
        for (size_t base = 0; l->content == HYPOTHETICAL && base < ACGT; base++)
            values[i] += stored[i * ACGT + base] * other[i * ACGT + base];
        for (size_t base = 0; l->content == PROJECTED && base < ACGT; base++)
            values[i] += stored[base * width + i];
    }
}

/* The track of a reversed row that holds this one's strand of the genome. */
static clift_status find_opposite(const clift_track_source *source, int *track, clift_error *err)
{
    const json_t *opposite = json_array_get(source->opposite_tracks, *track);
    const json_int_t index = json_is_integer(opposite) ? json_integer_value(opposite) : -1;
    if (index < 0 || index >= source->tracks)
        return clift_fail(err, CLIFT_EFORMAT, "opposite_tracks in run.json is damaged");
    *track = (int)index;
    return CLIFT_OK;
}

static void reverse(float *values, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        const float first = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = first;
    }
}

clift_status clift_track_source_read(const clift_track_source *source, size_t row, int track,
                                     float *values, clift_error *err)
{
    float *stored = reallocarray(NULL, source->row_values, 2 * sizeof *stored);
    if (!stored)
        return clift_out_of_memory(err);
    float *other = stored + source->row_values;
    clift_status status = clift_shared_rows_read(&source->values, row, stored, err);

    if (!status && source->layout->other)
        status = clift_shared_rows_read(&source->other, row, other, err);
    if (!status && is_reversed(source, row) && source->tracks > 1)
        status = find_opposite(source, &track, err);
    if (!status)
        combine(source, stored, other, track, values);
    if (!status && is_reversed(source, row))
        reverse(values, source->width);
    free(stored);
    return status;
}
