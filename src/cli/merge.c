#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/job_options.h"
#include "run/record.h"

/* The strongest variants are known only now, so the shards' command runs once more, without its
 * shard. It finds the scores finished, and only explains. --shard is dropped unparsed, since a
 * merge has no job array. */
static int explain_top(const char *folder, const json_t *arguments, char *program)
{
    const size_t count = json_array_size(arguments);
    char **argv = clift_resize_list(NULL, count + 2, sizeof *argv);
    int argc = 0;

    argv[argc++] = program;
    for (size_t i = 0; i < count; i++) {
        const char *argument = json_string_value(json_array_get(arguments, i));
        if (strcmp(argument, "--shard") == 0)
            i++;
        else if (!clift_has_prefix(argument, "--shard="))
            argv[argc++] = (char *)argument;
    }
    argv[argc] = NULL;
    const int exit_status = clift_explain_merged_variants(folder, argc, argv);
    if (exit_status)
        fputs("clift: the scores are merged, but --explain-top also needs the models and the "
              "inputs; merge from where the shards ran, or give their command without --shard\n",
              stderr);
    free(argv);
    return exit_status;
}

int clift_merge_command(int argc, char **argv)
{
    clift_progress progress;
    clift_error err;
    json_t *record = NULL;
    clift_command_line line = {
        .summary = "Joins the shards of a job into the results that one run would have written. It "
                   "needs nothing but their folder, except to finish --explain-top."};

    const char *folder = clift_parse_folder_command(&line, argc, argv);
    clift_status status = clift_merge(folder, clift_progress_start(&progress), &err);
    if (!status)
        status = clift_record_load(folder, CLIFT_RECORD, &record, &err);
    int exit_status = clift_conclude(&progress, status, &err);

    const json_t *arguments = json_object_get(record, "arguments");
    if (!exit_status && clift_record_lacks_explanations(record) && clift_json_lists_text(arguments))
        exit_status = explain_top(folder, arguments, argv[0]);
    json_decref(record);
    return exit_status;
}
