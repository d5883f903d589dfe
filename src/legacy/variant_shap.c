/* variant_shap.py's files: every variant's allele 1, then every allele 2, with their identifiers.
 */
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocations.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/util.h"
#include "legacy/deepdish.h"
#include "legacy/variant_files.h"
#include "model/model.h"
#include "store/h5_arrays.h"

enum { ALLELES = 2 };

/* Starts as {0}. The arrays have a row for each allele of each variant. */
typedef struct {
    size_t variants;
    char **names;
    int64_t width; /* the characters of the longest name */
    uint32_t *ids; /* NumPy's fixed-width text: UTF-32, padded with zeros */
    int64_t *alleles;
    clift_allocations memory;
} row_labels;

static int64_t count_characters(const char *text)
{
    int64_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static clift_status read_names(const char *folder, row_labels *labels, clift_error *err)
{
    clift_text_table *table = NULL;
    clift_text_row row;
    int column;
    clift_status status = clift_text_table_open_result(folder, CLIFT_SCORES_TABLE, &table, err);

    if (!status)
        status = clift_text_table_column(table, "variant_id", &column, err);
    while (!status && !(status = clift_text_table_next(table, &row, err)) && row.count) {
        char *name = clift_allocate_text(&labels->memory, "%s", row.fields[column]);
        if (name && CLIFT_GROW(labels->names, labels->variants)) {
            labels->names[labels->variants++] = name;
            labels->width = CLIFT_MAX(labels->width, count_characters(name));
        } else {
            status = clift_out_of_memory(err);
        }
    }
    clift_text_table_close(table);
    return status;
}

static clift_status fill_rows(row_labels *labels, clift_error *err)
{
    const size_t rows = ALLELES * labels->variants, size = labels->width * sizeof *labels->ids;
    clift_status status = CLIFT_OK;

    labels->ids = clift_allocate(&labels->memory, rows, size);
    labels->alleles = clift_allocate(&labels->memory, rows, sizeof *labels->alleles);
    if (labels->memory.failed)
        return clift_out_of_memory(err);
    iconv_t converter = iconv_open("UCS-4LE", "UTF-8");
    if ((intptr_t)converter == -1)
        return clift_fail(err, CLIFT_EIO, "cannot convert text to UTF-32: %s", strerror(errno));
    for (size_t row = 0; !status && row < rows; row++) {
        char *from = labels->names[row % labels->variants], *to = (char *)labels->ids + row * size;
        size_t left = strlen(from), room = size;
        labels->alleles[row] = (int64_t)(row / labels->variants);
        if (iconv(converter, &from, &left, &to, &room) == (size_t)-1)
            status =
                clift_fail(err, CLIFT_EFORMAT,
                           "the name of variant %zu is not UTF-8; save the list as UTF-8", row + 1);
    }
    iconv_close(converter);
    return status;
}

/* deepdish saves text as its bytes, with attributes that say how to view them. */
static void write_ids(const row_labels *labels, clift_h5_arrays *file)
{
    const size_t size = ALLELES * labels->variants * labels->width * sizeof *labels->ids;

    clift_h5_arrays_put(file, "variant_ids", H5T_NATIVE_UINT8, (clift_h5_shape){{size}},
                        labels->ids);
    clift_h5_arrays_label(file, "variant_ids", "strtype", "unicode", true);
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t width = H5Acreate_by_name(file->id, "variant_ids", "itemsize", H5T_STD_I64LE, space,
                                          H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= H5Awrite(width, H5T_NATIVE_INT64, &labels->width) < 0;
    H5Aclose(width);
    H5Sclose(space);
}

static clift_status write_head(const clift_variant_files *files, const char *head,
                               const row_labels *labels, clift_error *err)
{
    const clift_name_buffer file = clift_named("%s_variant_scores.h5", head);
    const clift_name_buffer name = clift_named("%s.variant_shap.%s.h5", files->stem, head);
    const clift_scores_source source = {
        .folder = files->job->output,
        .file = file.text,
        .rows = labels->variants,
        .length = files->job->model->info.sequence_length,
        .pair_count = ALLELES,
        .pairs = {{"allele1_hyp_scores", "allele1_seqs"}, {"allele2_hyp_scores", "allele2_seqs"}}};
    clift_table *table;
    clift_status status;

    if (!(status = clift_deepdish_write_scores(&source, files->folder, name.text,
                                               &files->job->observer, &table, err)) &&
        !(status = clift_table_add_integers(table, "alleles", CLIFT_STORED_INT64, labels->alleles,
                                            err))) {
        write_ids(labels, clift_table_file(table));
        status = clift_table_finish(table, err);
    }
    clift_table_free(table);
    return status;
}

clift_status clift_write_variant_shap(const clift_variant_files *files, clift_error *err)
{
    static const char *const HEADS[] = {"counts", "profile"};
    const char *heads = files->options->variants->shap.heads;
    row_labels labels = {0};
    clift_status status = read_names(files->job->output, &labels, err);

    if (!status)
        status = fill_rows(&labels, err);
    for (size_t i = 0; !status && i < CLIFT_COUNT(HEADS); i++)
        if (!heads || strstr(heads, HEADS[i]))
            status = write_head(files, HEADS[i], &labels, err);
    free(labels.names);
    clift_allocations_release(&labels.memory);
    return status;
}
