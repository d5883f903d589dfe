/* The course of every command that runs a job. */
#ifndef CLIFT_CLI_JOB_OPTIONS_H
#define CLIFT_CLI_JOB_OPTIONS_H

#include "cli/model_options.h"
#include "cli/progress.h"

/** -o, --shard and --overwrite. Its input is a clift_job. */
extern const struct argp clift_output_argp;

/** For the parser of a command whose one argument is a folder; pass it any key. */
error_t clift_parse_folder(int key, const char *text, struct argp_state *state,
                           const char **folder);

/** Prints any error, and dies of the signal that stopped the work. @return the exit status. */
int clift_conclude(clift_progress *progress, clift_status status, const clift_error *err);

typedef clift_status clift_job_runner(const clift_job *job, void *settings, clift_error *err);

/** Opens the model and the device, runs the job with progress shown, and prints any error.
 *  @return the exit status. */
int clift_run_job(const clift_model_arguments *arguments, clift_job job, clift_job_runner *run,
                  void *settings);

typedef struct {
    /** The command's own options. Its parser's input is `settings`. */
    const struct argp *argp;
    const char *summary;
    void *settings;
    clift_job_runner *run;
} clift_job_command;

/** Parses the arguments of a command that reads DNA and writes a folder, and runs it.
 *  @return the exit status. */
int clift_run_job_command(const clift_job_command *command, int argc, char **argv);

#endif
