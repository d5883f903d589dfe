/* What the parsers of bpnet's and chrombpnet's commands share. */
#ifndef CLIFT_CLI_LEGACY_LEGACY_COMMAND_H
#define CLIFT_CLI_LEGACY_LEGACY_COMMAND_H

#include "cli/job_options.h"
#include "cli/legacy/argparse.h"

#define CLIFT_OWN_BATCHES "clift sizes its own batches"

/** The flags and their values as Python's json.dump(vars(args)) gives them. Free it even on
 * failure.
 *  @param command chrombpnet's, which records it too, and indents; null for bpnet's. */
CLIFT_NODISCARD clift_status clift_flags_as_json(const clift_flag *flags, const char *command,
                                                 char **out, clift_error *err);

typedef struct {
    char text[sizeof "2021-03-04_23_59_59"];
} clift_dated_name;

/** The subfolder that --automate-filenames asks for. */
clift_dated_name clift_name_by_date(const char *time_zone);

/** For a flag that repeats what the model says. Fails if they differ; 0 becomes the model's. */
CLIFT_NODISCARD clift_status clift_check_length(const clift_job *job, const char *flag,
                                                long long *given, int length, clift_error *err);

#endif
