#include "cli/job_options.h"

int clift_merge_command(int argc, char **argv)
{
    clift_progress progress;
    clift_error err;
    clift_command_line line = {
        .summary = "Joins the shards of a job into the results that one run would have written. It "
                   "needs nothing but their folder."};

    const char *folder = clift_parse_folder_command(&line, argc, argv);
    const clift_status status = clift_merge(folder, clift_progress_start(&progress), &err);
    return clift_conclude(&progress, status, &err);
}
