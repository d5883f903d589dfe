#include <stdlib.h>

#include "cli/job_options.h"
#include "clift/report.h"

static void add_wanted(void *context, const char *text)
{
    clift_report_options *report = context;
    const char **wanted =
        clift_resize_list(report->wanted, report->wanted_count + 1, sizeof *wanted);
    wanted[report->wanted_count++] = text;
    report->wanted = wanted;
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
         .parse = add_wanted, .context = &report},
        {"row", "N", "Ask for a row of the results, counted from 0; repeatable", .parse = add_row,
         .context = &report},
        {"rank-by", "NAME",
         "The head or output that ranks regions (default: the first), or the column that ranks "
         "variants (default: abs_logfc)",
         .text = &report.rank_by},
        {0},
    };
    clift_command_line line = {
        .summary = "Writes one self-contained HTML page on the finished run in DIR."};

    clift_add_options(&line, options);
    const char *folder = clift_parse_folder_command(&line, argc, argv);
    report.observer = clift_progress_start(&progress);
    const clift_status status = clift_write_report(folder, &report, &err);
    free((void *)report.wanted);
    free((void *)report.rows);
    return clift_conclude(&progress, status, &err);
}
