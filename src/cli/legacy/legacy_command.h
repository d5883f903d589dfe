/* What the parsers of the legacy commands share. */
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

#endif
