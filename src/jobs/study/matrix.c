/* logfc.tsv. Each model's column goes to a temporary file, which is then transposed a few rows at a
 * time, so that memory does not grow with the models. */
#include <errno.h>
#include <htslib/khash.h>
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "base/util.h"
#include "jobs/study/tables.h"
#include "store/score_table.h"

enum { BLOCK_CELLS = 1 << 16 };

KHASH_MAP_INIT_INT64(numbers, uint32_t) // NOLINT

/* Models of different lengths skip different variants, so rows are matched by their labels. */
typedef struct {
    const clift_join *join;
    khash_t(numbers) *
        row_of; /* the key is a hash of the labels, plus n for a variant's nth repeat */
    khash_t(numbers) * repeats; /* of each hash so far, in the present model's table */
    size_t rows;
    double *column;
    FILE *labels;     /* a text for each row, with its terminator */
    FILE *columns;    /* each as long as there were rows when it was written */
    uint64_t *starts; /* of the columns, in values; then the end of the last */
} matrix;

/* A new key gets the value `initial`. Null if memory runs out. */
static uint32_t *look_up(khash_t(numbers) * map, uint64_t key, uint32_t initial)
{
    int is_new;
    const khint_t place = kh_put(numbers, map, key, &is_new);
    if (is_new > 0)
        kh_value(map, place) = initial;
    return is_new < 0 ? NULL : &kh_value(map, place);
}

static clift_status add_cell(matrix *m, const clift_score_table *table, clift_error *err)
{
    const uint64_t hash = clift_score_table_hash(table);
    uint32_t *repeats = look_up(m->repeats, hash, 0);
    const uint32_t *row = repeats ? look_up(m->row_of, hash + (*repeats)++, m->rows) : NULL;

    if (!row || (*row == m->rows && !CLIFT_GROW(m->column, m->rows)))
        return clift_out_of_memory(err);
    if (*row == m->rows) {
        m->rows++;
        clift_write_text_cell(clift_score_table_label(table, 0), m->labels);
        for (int label = 1; label < CLIFT_VARIANT_LABELS; label++)
            clift_write_next_value(clift_score_table_label(table, label), m->labels);
        fputc('\0', m->labels);
    }
    m->column[*row] = clift_score_table_effect(table, false);
    return CLIFT_OK;
}

static clift_status add_column(matrix *m, size_t model, clift_error *err)
{
    const clift_path folder = clift_path_in(m->join->folder, clift_joined_name(m->join, model));
    clift_score_table table = {0};
    clift_status status = clift_score_table_open(&table, folder.text, CLIFT_VARIANT_SCORES, err);

    kh_clear(numbers, m->repeats);
    for (size_t row = 0; row < m->rows; row++)
        m->column[row] = NAN;
    while (!status && !(status = clift_score_table_next(&table, err)) && table.has_row)
        status = add_cell(m, &table, err);
    clift_score_table_close(&table);
    if (m->rows)
        fwrite(m->column, sizeof *m->column, m->rows, m->columns);
    m->starts[model + 1] = m->starts[model] + m->rows;
    return status ? status
                  : clift_log_progress(m->join->observer, "reading the scores", model,
                                       json_array_size(m->join->names), err);
}

/* `block` becomes [model][row], for `count` rows from `first`. */
static clift_status read_block(const matrix *m, size_t first, size_t count, double *block,
                               clift_error *err)
{
    clift_status status = CLIFT_OK;

    for (size_t model = 0; !status && model < json_array_size(m->join->names); model++) {
        const uint64_t end = m->starts[model + 1];
        const uint64_t start = CLIFT_MIN(m->starts[model] + first, end);
        const size_t held = CLIFT_MIN(count, end - start);
        double *values = block + model * count;
        for (size_t row = held; row < count; row++)
            values[row] = NAN;
        status = clift_temporary_read(m->columns, start * sizeof *values, values,
                                      held * sizeof *values, err);
    }
    return status;
}

static clift_status write_block(const matrix *m, size_t count, const double *block, FILE *file,
                                clift_error *err)
{
    for (size_t row = 0; row < count; row++) {
        for (int c; (c = getc_unlocked(m->labels)) > 0;)
            putc_unlocked(c, file);
        for (size_t model = 0; model < json_array_size(m->join->names); model++) {
            const double value = block[model * count + row];
            fprintf(file, isnan(value) ? "\tNA" : "\t%.10g", value);
        }
        fputc('\n', file);
    }
    return ferror(m->labels) ? clift_read_failed("a temporary file", errno, err)
                             : clift_folder_check(m->join->output, err);
}

static clift_status write_rows(const matrix *m, FILE *file, clift_error *err)
{
    const size_t models = json_array_size(m->join->names);
    const size_t step = CLIFT_CEIL_DIV(BLOCK_CELLS, models);
    double *block = malloc(models * step * sizeof *block);
    clift_status status = block ? CLIFT_OK : clift_out_of_memory(err);

    rewind(m->labels);
    for (int label = 0; label < CLIFT_VARIANT_LABELS; label++)
        fprintf(file, label ? "\t%s" : "%s", clift_variant_labels[label]);
    clift_write_headings(m->join->names, file);
    fputc('\n', file);
    for (size_t first = 0; !status && first < m->rows; first += step) {
        const size_t count = CLIFT_MIN(step, m->rows - first);
        if (!(status = clift_log_progress(m->join->observer, "writing the matrix", first, m->rows,
                                          err)) &&
            !(status = read_block(m, first, count, block, err)))
            status = write_block(m, count, block, file, err);
    }
    free(block);
    return status;
}

clift_status clift_write_matrix(const clift_join *join, clift_error *err)
{
    const size_t models = json_array_size(join->names);
    matrix m = {join, kh_init(numbers), kh_init(numbers),
                .starts = calloc(models + 1, sizeof *m.starts)};
    clift_status status = m.row_of && m.repeats && m.starts ? CLIFT_OK : clift_out_of_memory(err);
    FILE *file;

    if (!status && !(status = clift_folder_scratch(join->output, &m.labels, err)))
        status = clift_folder_scratch(join->output, &m.columns, err);
    for (size_t model = 0; !status && model < models; model++)
        status = add_column(&m, model, err);
    if (!status && (fflush(m.labels) || ferror(m.labels) || fflush(m.columns) || ferror(m.columns)))
        status = clift_folder_write_failed(join->output, CLIFT_MATRIX, errno, err);
    if (!status && !(status = clift_folder_stream(join->output, CLIFT_MATRIX, &file, err)))
        status = write_rows(&m, file, err);

    if (m.labels)
        fclose(m.labels);
    if (m.columns)
        fclose(m.columns);
    kh_destroy(numbers, m.row_of);
    kh_destroy(numbers, m.repeats);
    free(m.column);
    free(m.starts);
    return status;
}
