#include "legacy/deepdish.h"

#include "base/allocations.h"
#include "base/log.h"
#include "model/model.h"
#include "store/h5_input.h"

enum { RAW, SHAP, PROJECTED, DATASETS };

typedef struct {
    const clift_scores_source *source;
    clift_h5_input *file;
    clift_table *table;
    clift_table_batch *batch;
    float *scores, *one_hot; /* as read */
    float *shap, *projected;
    int8_t *raw;
} transposition;

static clift_status transpose_row(const transposition *t, size_t row, clift_error *err)
{
    const void *values[DATASETS] = {[RAW] = t->raw, [SHAP] = t->shap, [PROJECTED] = t->projected};
    const size_t length = t->source->length, pair = row / t->source->rows;
    const size_t own = row % t->source->rows;
    clift_status status;

    if ((status = clift_h5_input_floats(t->file, t->source->pairs[pair].scores, own, 1, t->scores,
                                        err)) ||
        (status = clift_h5_input_floats(t->file, t->source->pairs[pair].sequences, own, 1,
                                        t->one_hot, err)))
        return status;
    for (size_t base = 0; base < CLIFT_ACGT; base++)
        for (size_t i = 0; i < length; i++) {
            const size_t from = i * CLIFT_ACGT + base, to = base * length + i;
            t->raw[to] = (int8_t)t->one_hot[from];
            t->shap[to] = t->scores[from];
            t->projected[to] = t->raw[to] ? t->scores[from] : 0;
        }
    status = clift_table_batch_encode(t->batch, row, 1, values, err);
    return status ? status : clift_table_append(t->table, t->batch, err);
}

clift_status clift_deepdish_write_scores(const clift_scores_source *source, clift_folder *folder,
                                         const char *name, const clift_observer *observer,
                                         clift_table **out, clift_error *err)
{
    const size_t length = source->length, cells = length * CLIFT_ACGT;
    const size_t rows = source->rows * source->pair_count;
    const clift_dataset datasets[DATASETS] = {
        [RAW] = {"raw/seq", CLIFT_STORED_INT8, 2, {CLIFT_ACGT, length}},
        [SHAP] = {"shap/seq", CLIFT_STORED_FLOAT16, 2, {CLIFT_ACGT, length}},
        [PROJECTED] = {"projected_shap/seq", CLIFT_STORED_FLOAT16, 2, {CLIFT_ACGT, length}},
    };
    clift_allocations memory = {0};
    transposition t = {source,
                       .scores = clift_allocate(&memory, cells, sizeof(float)),
                       .one_hot = clift_allocate(&memory, cells, sizeof(float)),
                       .shap = clift_allocate(&memory, cells, sizeof(float)),
                       .projected = clift_allocate(&memory, cells, sizeof(float)),
                       .raw = clift_allocate(&memory, cells, sizeof(int8_t))};
    clift_status status = memory.failed ? clift_out_of_memory(err) : CLIFT_OK;

    if (!status && !(status = clift_h5_input_open_in(source->folder, source->file, &t.file, err)) &&
        !(status = clift_table_create(folder, name, rows, datasets, DATASETS, &t.table, err)))
        status = clift_table_batch_create(t.table, 1, &t.batch, err);
    for (size_t row = 0; !status && row < rows; row++)
        if (!(status = clift_log_progress(observer, "converting", row, rows, err)))
            status = transpose_row(&t, row, err);
    clift_table_batch_free(t.batch);
    clift_h5_input_close(t.file);
    clift_allocations_release(&memory);
    *out = t.table;
    return status;
}
