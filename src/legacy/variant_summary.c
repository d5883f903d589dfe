/* variant_summary_across_folds.py: the means of several folds' tables of scores. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/allocations.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/sized_options.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "genome/variant_layout.h"
#include "jobs/variants/columns.h"
#include "legacy/variant_files.h"

enum { MOST_COLUMNS = CLIFT_COLUMN_ROLES + 2 * CLIFT_SUMMARY_SCORES };

typedef enum { LABEL, SCORE, P_VALUE } column_kind;

typedef struct {
    const char *name; /* of the label or the score */
    column_kind kind;
} column;

typedef struct {
    clift_path path;
    clift_text_table *table;
    clift_text_row row;
    int at[MOST_COLUMNS];
} fold;

typedef struct {
    fold *folds;
    size_t fold_count;
    column columns[MOST_COLUMNS];
    int column_count;
} summary;

static clift_status find_column(fold *in, column wanted, int *at, clift_error *err)
{
    const char *name = wanted.name;
    if (wanted.kind != P_VALUE)
        return clift_text_table_column(in->table, name, at, err);
    return clift_text_table_column(in->table, clift_named("%s_pval", name).text, at, err)
               ? clift_text_table_column(in->table, clift_named("%s.pval", name).text, at, err)
               : CLIFT_OK;
}

/* The first fold decides which scores there are. */
static clift_status add_column(summary *s, column wanted, clift_error *err)
{
    for (size_t f = 0; f < s->fold_count; f++) {
        fold *in = &s->folds[f];
        const clift_status status = find_column(in, wanted, &in->at[s->column_count], err);
        if (status)
            return f == 0 && wanted.kind != LABEL ? CLIFT_OK : status;
    }
    s->columns[s->column_count++] = wanted;
    return CLIFT_OK;
}

static clift_status choose_columns(summary *s, clift_schema schema, clift_error *err)
{
    const clift_variant_layout layout =
        clift_schema_layout(schema ? schema : CLIFT_SCHEMA_CHROMBPNET);
    clift_status status = CLIFT_OK;

    for (int at = 0; !status && at < layout.columns; at++) {
        const clift_column_role role = clift_column_role_at(&layout, at);
        if (role != CLIFT_COLUMN_ROLES)
            status = add_column(s, (column){clift_schema_heading(role), LABEL}, err);
    }
    const int labels = s->column_count;
    for (int i = 0; !status && i < CLIFT_SUMMARY_SCORES; i++)
        for (column_kind kind = SCORE; !status && kind <= P_VALUE; kind++)
            status = add_column(s, (column){clift_score_name(clift_summary_scores[i]), kind}, err);
    if (!status && s->column_count == labels)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s has no scores such as logfc; give each fold's variant_scores.tsv",
                          s->folds->path.text);
    return status;
}

static const char *cell(const fold *in, int number)
{
    return in->row.fields[in->at[number]];
}

/* Leaves the rows empty at the end. */
static clift_status read_rows(summary *s, clift_error *err)
{
    const fold *first = s->folds;
    for (fold *in = s->folds; in < s->folds + s->fold_count; in++) {
        const clift_status status = clift_text_table_next(in->table, &in->row, err);
        if (status)
            return status;
        if (!in->row.count != !first->row.count)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s has %s rows than %s; score the same variants with every fold",
                              in->path.text, in->row.count ? "more" : "fewer", first->path.text);
        for (int c = 0; in->row.count && s->columns[c].kind == LABEL; c++)
            if (strcmp(cell(in, c), cell(first, c)) != 0)
                return clift_fail(err, CLIFT_EINVAL,
                                  "%s: line %" PRId64 ": %s is %.60s, but in %s it is %.60s; "
                                  "score the same variants with every fold",
                                  in->path.text, in->row.line, s->columns[c].name, cell(in, c),
                                  first->path.text, cell(first, c));
    }
    return CLIFT_OK;
}

/* That of p-values is geometric. It is NaN if any fold's value is missing. */
static clift_status take_mean(const summary *s, int number, double *mean, clift_error *err)
{
    const bool is_geometric = s->columns[number].kind == P_VALUE;
    double sum = 0;

    for (const fold *in = s->folds; in < s->folds + s->fold_count; in++) {
        double value;
        const bool is_number = clift_parse_number(cell(in, number), &value);
        if (!is_number && !clift_is_missing_value(cell(in, number)))
            return clift_fail(err, CLIFT_EFORMAT,
                              "%s: line %" PRId64 ": column %d is not a number: \"%.60s\"",
                              in->path.text, in->row.line, in->at[number] + 1, cell(in, number));
        sum += !is_number ? NAN : is_geometric ? log(value) : value;
    }
    *mean = sum / (double)s->fold_count;
    if (is_geometric)
        *mean = exp(*mean);
    return CLIFT_OK;
}

static void write_row(const summary *s, const double *means, FILE *file)
{
    for (int c = 0; c < s->column_count; c++) {
        const char *label = cell(s->folds, c);
        fputs(c ? "\t" : "", file);
        if (s->columns[c].kind != LABEL) {
            if (!isnan(means[c]))
                fprintf(file, "%.10g", means[c]);
        } else if (strcmp(label, "-") == 0) { /* an allele, and no formula */
            fputs(label, file);
        } else {
            clift_write_text_cell(label, file);
        }
    }
    fputc('\n', file);
}

static clift_status write_summary(summary *s, clift_folder *folder, const char *name,
                                  const clift_observer *observer, clift_error *err)
{
    static const char *const SUFFIXES[] = {[LABEL] = "", ".mean", ".mean.pval"};
    double means[MOST_COLUMNS] = {0};
    FILE *file;
    clift_status status = clift_folder_stream(folder, name, &file, err);

    for (int c = 0; !status && c < s->column_count; c++)
        fprintf(file, "%s%s%c", s->columns[c].name, SUFFIXES[s->columns[c].kind],
                c + 1 < s->column_count ? '\t' : '\n');
    for (size_t row = 0; !status && !(status = read_rows(s, err)) && s->folds->row.count; row++) {
        status = clift_log_progress(observer, "averaging", row, row, err);
        for (int c = 0; !status && c < s->column_count; c++)
            if (s->columns[c].kind != LABEL)
                status = take_mean(s, c, &means[c], err);
        write_row(s, means, file);
        if (!status && ferror(file))
            status = clift_folder_write_failed(folder, name, errno, err);
    }
    return status ? status : clift_folder_publish(folder, err);
}

static clift_status open_folds(summary *s, const clift_variant_summary_options *options,
                               const char *result, clift_error *err)
{
    for (size_t f = 0; f < s->fold_count; f++) {
        const char *name = options->tables[f];
        const char *folder = *name == '/' ? "/" : options->folder ? options->folder : ".";
        fold *in = &s->folds[f];

        name += strspn(name, "/");
        in->path = clift_path_in(folder, name);
        clift_status status;
        if ((status = clift_protect_input(in->path.text, result, err)) ||
            (status = clift_text_table_open_result(folder, name, &in->table, err)))
            return status;
    }
    return CLIFT_OK;
}

clift_status clift_variant_summary(const clift_variant_summary_options *given, clift_error *err)
{
    static const char ENDING[] = ".mean." CLIFT_SCORES_TABLE;
    clift_variant_summary_options options;

    if (clift_copy_sized_options(&options, sizeof options, given, err))
        return CLIFT_EINVAL;
    if (!options.table_count || !options.prefix || options.schema > CLIFT_SCHEMA_BED)
        return clift_fail(err, CLIFT_EINVAL, "a summary needs tables, a prefix and a known schema");

    const clift_path result = clift_path_of("%s%s", options.prefix, ENDING);
    clift_allocations memory = {0};
    summary s = {clift_allocate(&memory, options.table_count, sizeof(fold)),
                 .fold_count = options.table_count};
    clift_folder *folder = NULL;
    clift_path path;
    const char *stem;
    clift_status status;

    if (!s.folds)
        return clift_out_of_memory(err);
    if (!(status = open_folds(&s, &options, result.text, err)) &&
        !(status = choose_columns(&s, options.schema, err)) &&
        !(status = clift_split_prefix(options.prefix, &path, &stem, err)) &&
        !(status = clift_folder_open(path.text, &folder, err)) &&
        !(status = write_summary(&s, folder, clift_named("%s%s", stem, ENDING).text,
                                 &options.observer, err)))
        clift_log(&options.observer, CLIFT_NOTE, "wrote %s", result.text);
    clift_folder_free(folder);
    for (size_t f = 0; f < s.fold_count; f++)
        clift_text_table_close(s.folds[f].table);
    clift_allocations_release(&memory);
    return status;
}
