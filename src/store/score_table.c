#include "store/score_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

const char *const clift_variant_labels[CLIFT_VARIANT_LABELS] = {"chr", "pos", "allele1", "allele2",
                                                                "variant_id"};

size_t clift_score_table_column(const clift_score_table *table, const char *heading)
{
    size_t column = 0;
    while (column < table->columns && strcmp(table->headings[column], heading) != 0)
        column++;
    return column;
}

static clift_status read_headings(clift_score_table *table, clift_error *err)
{
    clift_text_row row = *clift_text_table_header(table->table);
    clift_status status = CLIFT_OK;

    for (; !status && row.count; status = clift_text_row_continue(&row, err))
        for (int i = 0; i < row.count; i++) {
            if (!CLIFT_GROW(table->headings, table->columns))
                return clift_out_of_memory(err);
            table->headings[table->columns++] = row.fields[i];
        }
    return status;
}

clift_status clift_score_table_open(clift_score_table *table, const char *folder, const char *name,
                                    clift_error *err)
{
    clift_status status = clift_text_table_open_result(folder, name, &table->table, err);

    for (int i = 0; !status && i < CLIFT_VARIANT_LABELS; i++)
        status =
            clift_text_table_column(table->table, clift_variant_labels[i], &table->labels[i], err);
    if (status || (status = read_headings(table, err)))
        return status;
    if (!(table->cells = calloc(table->columns + 1, sizeof *table->cells)))
        return clift_out_of_memory(err);
    table->cells[table->columns] = "NA";
    table->logfc = clift_score_table_column(table, "logfc");
    table->abs_logfc = clift_score_table_column(table, "abs_logfc");
    table->largest_change = clift_score_table_column(table, "largest_change");
    return CLIFT_OK;
}

void clift_score_table_close(clift_score_table *table)
{
    clift_text_table_close(table->table);
    free(table->headings);
    free(table->cells);
}

clift_status clift_score_table_next(clift_score_table *table, clift_error *err)
{
    clift_text_row row;
    clift_status status = clift_text_table_next(table->table, &row, err);

    table->has_row = !status && row.count;
    for (size_t column = 0; !status && row.count; status = clift_text_row_continue(&row, err))
        for (int i = 0; i < row.count; i++)
            table->cells[column++] = row.fields[i];
    return status;
}

/* FNV-1a, of the cells with their terminators. */
uint64_t clift_score_table_hash(const clift_score_table *table)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (int label = 0; label < CLIFT_VARIANT_LABELS; label++) {
        const char *cell = clift_score_table_label(table, label);
        do
            hash = (hash ^ (uint8_t)*cell) * 0x100000001b3;
        while (*cell++);
    }
    return hash;
}

double clift_score_table_effect(const clift_score_table *table, bool abs_logfc)
{
    double effect;
    return clift_parse_number(table->cells[abs_logfc ? table->abs_logfc : table->logfc], &effect) ||
                   clift_parse_number(table->cells[table->largest_change], &effect)
               ? effect
               : NAN;
}
