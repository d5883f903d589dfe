/* variant_scoring.per_chrom.py's files: each chromosome's scores, sorted by position. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocations.h"
#include "base/buffer.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/util.h"
#include "legacy/variant_files.h"
#include "store/h5_input.h"

static const char *const DATASETS[] = {
    "observed/allele1_pred_counts", "observed/allele2_pred_counts",
    "observed/allele1_pred_profiles", "observed/allele2_pred_profiles"};
enum { DATASET_COUNT = CLIFT_COUNT(DATASETS) };

typedef struct {
    size_t contig; /* in the order that they first appear */
    int64_t position;
    size_t number; /* in the job's results */
    off_t offset;  /* of its line */
} score_row;

typedef struct {
    const clift_variant_files *files;
    FILE *scores;
    clift_h5_input *predictions; /* may be null */
    char *line;
    size_t line_room;
    const char *header;
    score_row *rows;
    const char **contigs;
    size_t row_count, contig_count;
    clift_allocations memory;
} splitter;

static clift_status fail_reading(const splitter *s, clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot read %s/" CLIFT_SCORES_TABLE ": %s",
                      s->files->job->output,
                      s->scores && feof(s->scores) ? "it ends too soon" : strerror(errno));
}

static bool read_line(splitter *s)
{
    return getline(&s->line, &s->line_room, s->scores) > 0 && !ferror(s->scores);
}

/* Every schema begins with the contig. */
static clift_status add_row(splitter *s, off_t offset, int position_column, clift_error *err)
{
    char *rest = s->line;
    const char *name = strsep(&rest, "\t");
    size_t contig = s->contig_count;

    for (int column = 1; column < position_column; column++)
        strsep(&rest, "\t");
    if (!rest)
        return clift_fail(err, CLIFT_EFORMAT, "%s/" CLIFT_SCORES_TABLE " is damaged; delete it",
                          s->files->job->output);
    while (contig && strcmp(s->contigs[contig - 1], name) != 0)
        contig--;
    if (!contig) {
        if (!CLIFT_GROW(s->contigs, s->contig_count) ||
            !(s->contigs[s->contig_count] = clift_allocate_text(&s->memory, "%s", name)))
            return clift_out_of_memory(err);
        contig = ++s->contig_count;
    }
    if (!CLIFT_GROW(s->rows, s->row_count))
        return clift_out_of_memory(err);
    s->rows[s->row_count] = (score_row){contig - 1, strtoll(rest, NULL, 10), s->row_count, offset};
    s->row_count++;
    return CLIFT_OK;
}

static int compare_rows(const void *left, const void *right)
{
    const score_row *a = left, *b = right;
    if (a->contig != b->contig)
        return CLIFT_COMPARE(a->contig, b->contig);
    return a->position != b->position ? CLIFT_COMPARE(a->position, b->position)
                                      : CLIFT_COMPARE(a->number, b->number);
}

static clift_status sort_rows(splitter *s, clift_error *err)
{
    clift_status status = CLIFT_OK;

    if (!(s->scores = clift_open_in(s->files->job->output, CLIFT_SCORES_TABLE, "re")) ||
        !read_line(s))
        return fail_reading(s, err);
    if (!(s->header = clift_allocate_text(&s->memory, "%s", s->line)))
        return clift_out_of_memory(err);
    const int position_column = clift_has_prefix(s->header, "chr\tpos\t") ? 1 : 2;
    for (off_t offset = ftello(s->scores); !status && read_line(s); offset = ftello(s->scores))
        status = add_row(s, offset, position_column, err);
    if (!status && (ferror(s->scores) || !s->row_count))
        return fail_reading(s, err);
    if (!status)
        qsort(s->rows, s->row_count, sizeof *s->rows, compare_rows);
    return status;
}

/* It closes the file, since there may be more contigs than descriptors. */
static clift_status write_scores(splitter *s, const char *name, const score_row *rows, size_t count,
                                 clift_error *err)
{
    clift_folder *folder = s->files->folder;
    const char *path;
    clift_status status = clift_folder_stage(folder, name, &path, err);

    if (status)
        return status;
    FILE *file = fopen(path, "we");
    if (!file || fputs(s->header, file) == EOF)
        status = clift_folder_write_failed(folder, name, errno, err);
    for (size_t i = 0; !status && i < count; i++)
        if (fseeko(s->scores, rows[i].offset, SEEK_SET) || !read_line(s))
            status = fail_reading(s, err);
        else if (fputs(s->line, file) == EOF)
            status = clift_folder_write_failed(folder, name, errno, err);
    if (file && fclose(file) && !status)
        status = clift_folder_write_failed(folder, name, errno, err);
    return status;
}

static clift_status describe_dataset(const splitter *s, const char *name, clift_dataset *dataset,
                                     float **row, clift_allocations *memory, clift_error *err)
{
    clift_extent extent;
    const clift_status status = clift_h5_input_extent(s->predictions, name, &extent, err);
    if (status)
        return status;
    *dataset = (clift_dataset){.name = name, .type = CLIFT_STORED_FLOAT32, .rank = extent.rank};
    memcpy(dataset->shape, extent.shape, sizeof extent.shape);
    *row = clift_allocate(memory, extent.row_values, sizeof **row);
    return *row ? CLIFT_OK : clift_out_of_memory(err);
}

static clift_status write_predictions(const splitter *s, const char *name, const score_row *rows,
                                      size_t count, clift_error *err)
{
    clift_dataset datasets[DATASET_COUNT];
    float *values[DATASET_COUNT];
    clift_allocations memory = {0};
    clift_table *table = NULL;
    clift_table_batch *batch = NULL;
    clift_status status = CLIFT_OK;

    for (int d = 0; !status && d < DATASET_COUNT; d++)
        status = describe_dataset(s, DATASETS[d], &datasets[d], &values[d], &memory, err);
    if (!status && !(status = clift_table_create(s->files->folder, name, count, datasets,
                                                 DATASET_COUNT, &table, err)))
        status = clift_table_batch_create(table, 1, &batch, err);
    for (size_t i = 0; !status && i < count; i++) {
        status = clift_log_progress(&s->files->job->observer, "converting", rows + i - s->rows,
                                    s->row_count, err);
        for (int d = 0; !status && d < DATASET_COUNT; d++)
            status = clift_h5_input_floats(s->predictions, DATASETS[d], rows[i].number, 1,
                                           values[d], err);
        if (!status &&
            !(status = clift_table_batch_encode(batch, i, 1, (const void *const *)values, err)))
            status = clift_table_append(table, batch, err);
    }
    if (!status)
        status = clift_table_finish(table, err);
    clift_table_batch_free(batch);
    clift_table_free(table);
    clift_allocations_release(&memory);
    return status;
}

static clift_status write_contig(splitter *s, const score_row *rows, size_t count, clift_error *err)
{
    const clift_name_buffer stem = clift_named("%s.%s", s->files->stem, s->contigs[rows->contig]);
    clift_status status = CLIFT_OK;

    if (s->predictions)
        status = write_predictions(s, clift_named("%s." CLIFT_PREDICTIONS_FILE, stem.text).text,
                                   rows, count, err);
    if (!status && !s->files->options->merge)
        status = write_scores(s, clift_named("%s." CLIFT_SCORES_TABLE, stem.text).text, rows, count,
                              err);
    return status;
}

clift_status clift_write_per_chromosome(const clift_variant_files *files, clift_error *err)
{
    splitter s = {.files = files};
    clift_status status = sort_rows(&s, err);

    if (!status && files->options->variants->profiles)
        status =
            clift_h5_input_open_in(files->job->output, CLIFT_PREDICTIONS_FILE, &s.predictions, err);
    for (size_t first = 0, end = 0; !status && first < s.row_count; first = end) {
        while (end < s.row_count && s.rows[end].contig == s.rows[first].contig)
            end++;
        status = write_contig(&s, s.rows + first, end - first, err);
    }
    if (!status && files->options->merge)
        status = write_scores(&s, clift_named("%s." CLIFT_SCORES_TABLE, files->stem).text, s.rows,
                              s.row_count, err);

    if (s.scores)
        fclose(s.scores);
    clift_h5_input_close(s.predictions);
    free(s.line);
    free(s.rows);
    free(s.contigs);
    clift_allocations_release(&s.memory);
    return status;
}
