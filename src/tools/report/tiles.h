/* A region's values, read from its rows and laid out in the genome's direction. Tiles that overlap
 * are cut where a bigWig cuts them. */
#ifndef CLIFT_TOOLS_REPORT_TILES_H
#define CLIFT_TOOLS_REPORT_TILES_H

#include "tools/report/content.h"

typedef struct {
    size_t row, count;
    int64_t from, to; /* of several tiles, the positions to keep */
    bool is_reversed; /* the rows are stored reverse-complemented */
} clift_tiles;

/** Sets the item's `row`, and its `tiles` and `reversed` unless it is one plain row. */
CLIFT_NODISCARD clift_status clift_put_tiles(json_t *item, clift_tiles tiles, clift_error *err);
clift_tiles clift_tiles_of(const json_t *item);

/** Sets the member `key` to the item's values in a dataset whose rows begin with an axis of
 *  positions, and `start` to the first position. */
CLIFT_NODISCARD clift_status clift_put_joined(json_t *object, const char *key,
                                              clift_item_source source, const char *dataset,
                                              clift_encoder *encode, clift_error *err);

/** Sets `prediction`, from predicted.h5 or predictions.h5. */
CLIFT_NODISCARD clift_row_copier clift_put_prediction;

/** How strong an item is. */
typedef struct {
    const char *dataset;
    const char *factors; /* null, or a dataset of the same shape that multiplies the values */
    double (*of)(const float *values, size_t count);
    size_t first, count; /* the values of a row that count; 0 and 0 for all */
} clift_measure;

/** Of scores, which come in fours. */
double clift_total_magnitude(const float *scores, size_t count);

CLIFT_NODISCARD clift_status clift_measure_tiles(clift_h5_input *file, const clift_measure *measure,
                                                 clift_tiles tiles, double *strength,
                                                 clift_error *err);

#endif
