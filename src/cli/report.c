#include <stdlib.h>

#include "cli/job_options.h"
#include "clift/report.h"

/* The members of the options that a repeated flag fills. */
typedef struct {
    const char *const **texts;
    size_t *count;
} text_list;

static void add_text(void *context, const char *text)
{
    const text_list *list = context;
    const char **texts = clift_resize_list(*list->texts, *list->count + 1, sizeof *texts);
    texts[(*list->count)++] = text;
    *list->texts = texts;
}

static void add_row(void *context, const char *text)
{
    clift_report_options *report = context;
    size_t *rows = clift_resize_list(report->rows, report->row_count + 1, sizeof *rows);
    report->rows = rows;
    rows[report->row_count++] = clift_parse_integer("--row", text, 0, INT32_MAX);
}

int clift_report_command(int argc, char **argv)
{
    clift_report_options report = {0};
    clift_report_annotations annotations = {.size = sizeof annotations};
    clift_progress progress;
    clift_error err;
    const clift_cli_option options[] = {
        {"output", "FILE", "The page, or a folder for it (default: DIR/report.html)", 'o',
         .text = &report.output},
        {.help = "Rows:", .group = 1},
        {"top", "N", "Show the N strongest (default: 20, or all that are asked for)",
         .integer = &report.top, .least = 1, .most = CLIFT_REPORT_MOST_ROWS},
        {"show", "WHAT",
         "Ask for the rows with this name, or that overlap CHR:START-END or CHR:POSITION; "
         "repeatable",
         .parse = add_text, .context = &(text_list){&report.wanted, &report.wanted_count}},
        {"row", "N", "Ask for a row of the results, counted from 0; repeatable", .parse = add_row,
         .context = &report},
        {"rank-by", "NAME",
         "The head or output that ranks regions (default: the first), or the column or a study's "
         "model that ranks variants (default: abs_logfc)",
         .text = &report.rank_by},
        {.help = "Annotations:", .group = 2},
        {"motifs", "FILE",
         "Name the important stretches of each logo after these motifs: MEME, JASPAR, TF-MoDISco's "
         "results, or names with IUPAC letters",
         .text = &annotations.motifs},
        {"signal", "BW", "Draw a bigWig, such as the observed reads, above each region; repeatable",
         .parse = add_text,
         .context = &(text_list){&annotations.signals, &annotations.signal_count}},
        {"hits", "BED",
         "Draw the boxes of a BED file, or of Fi-NeMo's hits.tsv, under each region; repeatable",
         .parse = add_text, .context = &(text_list){&annotations.hits, &annotations.hit_count}},
        {0},
    };
    clift_command_line line = {
        .summary = "Writes one self-contained HTML page on the finished run in DIR."};

    clift_add_options(&line, options);
    const char *folder = clift_parse_folder_command(&line, argc, argv);
    report.observer = clift_progress_start(&progress);
    const clift_status status = clift_write_annotated_report(folder, &report, &annotations, &err);
    free((void *)annotations.signals);
    free((void *)annotations.hits);
    free((void *)report.wanted);
    free((void *)report.rows);
    return clift_conclude(&progress, status, &err);
}
