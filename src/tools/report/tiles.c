#include "tools/report/tiles.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "store/track.h"

/* No position is beyond this, unless its file is damaged. */
static const int64_t FARTHEST = INT64_MAX / 8;

clift_status clift_put_tiles(json_t *item, clift_tiles tiles, clift_error *err)
{
    clift_status status = clift_put(item, "row", json_integer((json_int_t)tiles.row), err);
    if (!status && tiles.is_reversed)
        status = clift_put(item, "reversed", json_true(), err);
    if (!status && tiles.count > 1)
        status = clift_put(item, "tiles",
                           json_pack("{sI sI sI}", "count", (json_int_t)tiles.count, "from",
                                     (json_int_t)tiles.from, "to", (json_int_t)tiles.to),
                           err);
    return status;
}

clift_tiles clift_tiles_of(const json_t *item)
{
    const json_t *tiles = json_object_get(item, "tiles");
    return (clift_tiles){clift_json_count(item, "row"),
                         tiles ? clift_json_count(tiles, "count") : 1,
                         clift_member_position(tiles, "from"), clift_member_position(tiles, "to"),
                         json_is_true(json_object_get(item, "reversed"))};
}

/* One dataset's part in some tiles. */
typedef struct {
    clift_h5_input *file;
    const char *dataset;
    clift_tiles tiles;
    /* For each channel, the one that holds it in a reversed row; null if their order is simply
     * reversed, as that of A, C, G and T is. */
    const json_t *opposites;
    int64_t width; /* of a row */
    size_t depth;
    int64_t *starts; /* of each row */
} joining;

/* A profile that is shorter than its row's span lies in the middle. */
static clift_status find_starts(joining *j, clift_error *err)
{
    const clift_tiles tiles = j->tiles;
    int64_t *ends = NULL;
    clift_status status;

    if (!(status = clift_h5_input_some_integers(j->file, "coords_start", tiles.row, tiles.count,
                                                &j->starts, err)))
        status =
            clift_h5_input_some_integers(j->file, "coords_end", tiles.row, tiles.count, &ends, err);
    for (size_t i = 0; !status && i < tiles.count; i++) {
        const int64_t start = j->starts[i];
        if (start < -FARTHEST || ends[i] > FARTHEST || ends[i] < start) {
            status = clift_fail(err, CLIFT_EFORMAT, "%s is damaged: see the coordinates of row %zu",
                                clift_h5_input_path(j->file), tiles.row + i);
            break;
        }
        const int64_t span = ends[i] - start, width = CLIFT_MIN(j->width, span);
        const int64_t before = span / 2 - width / 2;
        j->starts[i] += tiles.is_reversed ? span - width - before : before;
    }
    free(ends);
    return status;
}

static size_t stored_channel(const joining *j, size_t channel)
{
    int opposite;
    if (!j->tiles.is_reversed)
        return channel;
    return clift_json_int(json_array_get(j->opposites, channel), 0, (int)j->depth - 1, &opposite)
               ? (size_t)opposite
               : j->depth - 1 - channel;
}

/* Copies the positions that a tile shows into `joined`, which begins at `tiles.from`. */
static clift_status place_tile(const joining *j, size_t tile, float *joined, clift_error *err)
{
    const int64_t *starts = j->starts, start = starts[tile];
    int64_t from = CLIFT_MAX(start, j->tiles.from), to = CLIFT_MIN(start + j->width, j->tiles.to);
    clift_numbers row = {0};

    if (tile > 0)
        from = CLIFT_MAX(from, clift_track_cut(starts[tile - 1], start, j->width, from));
    if (tile + 1 < j->tiles.count)
        to = CLIFT_MIN(to, clift_track_cut(start, starts[tile + 1], j->width, to));
    const clift_status status =
        clift_read_numbers(j->file, j->dataset, j->tiles.row + tile, &row, err);
    for (size_t channel = 0; !status && channel < j->depth; channel++) {
        const float *stored = row.values + stored_channel(j, channel);
        for (int64_t at = from; at < to; at++) {
            const int64_t i = j->tiles.is_reversed ? start + j->width - 1 - at : at - start;
            joined[(at - j->tiles.from) * j->depth + channel] = stored[i * j->depth];
        }
    }
    free(row.values);
    return status;
}

/* Afterwards `j->tiles.from` is the first position. */
static clift_status join(joining *j, clift_numbers *out, clift_error *err)
{
    clift_extent extent;
    clift_status status = clift_h5_input_extent(j->file, j->dataset, &extent, err);
    if (status)
        return status;
    if (extent.rank < 1 || extent.rank > 2 || !extent.row_values)
        return clift_fail(err, CLIFT_EFORMAT, "%s: %s is not (rows, positions, channels)",
                          clift_h5_input_path(j->file), j->dataset);
    j->width = (int64_t)extent.shape[0];
    j->depth = extent.row_values / extent.shape[0];
    if (!(status = find_starts(j, err))) {
        if (j->tiles.count == 1) {
            j->tiles.from = j->starts[0];
            j->tiles.to = j->starts[0] + j->width;
        }
        const size_t length = j->tiles.to - j->tiles.from;
        *out = (clift_numbers){extent.rank, {length, j->depth}, .count = length * j->depth};
        if (!(out->values = calloc(out->count, sizeof *out->values)))
            status = clift_out_of_memory(err);
    }
    for (size_t tile = 0; !status && tile < j->tiles.count; tile++)
        status = place_tile(j, tile, out->values, err);
    free(j->starts);
    return status;
}

static clift_status put(json_t *object, const char *key, joining j, clift_encoder *encode,
                        clift_error *err)
{
    clift_numbers joined = {0};
    clift_status status;
    if (!(status = join(&j, &joined, err)) &&
        !(status = clift_put(object, "start", json_integer(j.tiles.from), err)))
        status = clift_put(object, key, encode(&joined), err);
    free(joined.values);
    return status;
}

clift_status clift_put_joined(json_t *object, const char *key, clift_item_source source,
                              const char *dataset, clift_encoder *encode, clift_error *err)
{
    return put(object, key, (joining){source.file, dataset, .tiles = clift_tiles_of(source.item)},
               encode, err);
}

clift_status clift_put_prediction(json_t *item, clift_item_source source, clift_error *err)
{
    const json_t *inputs = json_object_get(source.report->run, "inputs");
    const joining profile = {source.file, "profile", clift_tiles_of(source.item),
                             .opposites = json_object_get(inputs, "opposite_tracks")};
    json_t *prediction = json_object();
    const clift_status status = clift_put(item, "prediction", prediction, err);
    return status ? status : put(prediction, "profile", profile, clift_as_floats, err);
}

double clift_total_magnitude(const float *scores, size_t count)
{
    double sums[4] = {0};
    for (size_t i = 0; i + 4 <= count; i += 4)
        for (int base = 0; base < 4; base++)
            sums[base] += fabsf(scores[i + base]);
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* One row is taken as it is stored, since its direction changes no measure. */
static clift_status read_measured(clift_h5_input *file, const char *dataset, clift_tiles tiles,
                                  clift_numbers *out, clift_error *err)
{
    return tiles.count > 1 ? join(&(joining){file, dataset, .tiles = tiles}, out, err)
                           : clift_read_numbers(file, dataset, tiles.row, out, err);
}

clift_status clift_measure_tiles(clift_h5_input *file, const clift_measure *measure,
                                 clift_tiles tiles, double *strength, clift_error *err)
{
    clift_numbers read = {0}, factors = {0};
    clift_status status = read_measured(file, measure->dataset, tiles, &read, err);

    if (!status && measure->factors)
        status = read_measured(file, measure->factors, tiles, &factors, err);
    if (!status) {
        for (size_t i = 0; i < CLIFT_MIN(read.count, factors.count); i++)
            read.values[i] *= factors.values[i];
        *strength =
            measure->of(read.values + measure->first, measure->count ? measure->count : read.count);
    }
    free(read.values);
    free(factors.values);
    return status;
}
