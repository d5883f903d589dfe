#include "jobs/predictions_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "base/text_table.h"

enum { NAME_COLUMN = 3 }; /* of regions.bed */

typedef struct {
    const clift_finish *finish;
    FILE *file;
    clift_path regions_path;
    clift_text_table *regions; /* null for the records of a FASTA file */
    char *line;
    size_t capacity;
} table_writer;

static clift_status read_note(table_writer *w, clift_error *err)
{
    return clift_read_notes_text(w->finish, '\n', &w->line, &w->capacity, err);
}

/* The headings are a model's names for its outputs. */
static void write_header(const table_writer *w)
{
    for (char *rest = w->line; rest; fputc('\t', w->file))
        clift_write_plain_cell(strsep(&rest, "\t"), w->file);
    fputs("name\n", w->file);
}

static clift_status write_row(const table_writer *w, clift_error *err)
{
    char *numbers = w->line;
    const char *contig = strsep(&numbers, "\t"), *name = contig;

    if (w->regions) {
        clift_text_row region;
        const clift_status status = clift_text_table_next(w->regions, &region, err);
        if (status)
            return clift_wrap(err, status, "%s", w->regions_path.text);
        if (region.count <= NAME_COLUMN)
            return clift_fail(err, CLIFT_EFORMAT, "%s has fewer regions than the job",
                              w->regions_path.text);
        name = region.fields[NAME_COLUMN];
    }
    clift_write_plain_cell(contig, w->file);
    fprintf(w->file, "\t%s\t", numbers ? numbers : "");
    clift_write_plain_cell(name, w->file);
    fputc('\n', w->file);
    return CLIFT_OK;
}

static clift_status open_regions(table_writer *w, clift_error *err)
{
    const char *path = w->regions_path.text;
    bool found;
    clift_status status = clift_path_find(path, &found, err);
    if (!status && found && (status = clift_text_table_open(path, &w->regions, err)))
        clift_error_prefix(err, "%s", path);
    return status;
}

clift_status clift_write_predictions_table(const clift_finish *finish, clift_error *err)
{
    table_writer w = {finish, .regions_path = clift_path_in(finish->lists, "regions.bed")};
    clift_status status;

    if (!(status = open_regions(&w, err)) &&
        !(status = clift_folder_stream(finish->folder, "predictions.tsv", &w.file, err)) &&
        !(status = read_note(&w, err)))
        write_header(&w);
    for (size_t sample = 0; !status && sample < finish->samples; sample++)
        if (!(status = clift_log_progress(finish->observer, "writing the table", sample,
                                          finish->samples, err)) &&
            !(status = read_note(&w, err)))
            status = write_row(&w, err);
    clift_text_table_close(w.regions);
    free(w.line);
    return status;
}
