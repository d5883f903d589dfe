/* The options that several commands share, and the steps of every command that runs a job. */
#ifndef CLIFT_CLI_JOB_OPTIONS_H
#define CLIFT_CLI_JOB_OPTIONS_H

#include "cli/cli.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "clift/study.h"

/** Starts as {0}. */
typedef struct {
    const char *paths[CLIFT_MAX_FOLDS];
    size_t path_count;
    clift_study_options study; /* its models and table, which stand in for `paths` */
    bool optional;             /* set by a command that may find the model elsewhere */
    clift_model_options model;
    int input_length;
    const clift_input_shape *input_shapes;
    clift_model_roles roles;
    clift_device_options device;
} clift_model_arguments;

typedef enum { CLIFT_DNA_MODELS, CLIFT_IMAGE_MODELS, CLIFT_ANY_MODELS } clift_model_family;

/** -m, how to load that family of models, and the device. */
void clift_add_model_options(clift_command_line *line, clift_model_arguments *arguments,
                             clift_model_family family);
/** Appends a fold to a clift_model_arguments. */
void clift_add_model_path(void *context, const char *text);
/** The same, but NAME=PATH appends a model to its study. */
void clift_add_named_model(void *context, const char *text);
bool clift_names_models(const clift_model_arguments *arguments);
void clift_release_named_models(const clift_model_arguments *arguments);
/** Only how to load. */
void clift_add_loading_options(clift_command_line *line, clift_model_arguments *arguments,
                               clift_model_family family);
clift_load_options clift_load_options_of(const clift_model_arguments *arguments);
CLIFT_NODISCARD clift_status clift_load_given_model(const clift_model_arguments *arguments,
                                                    clift_model **out, clift_error *err);

/** The sequences and their controls. */
void clift_add_input_options(clift_command_line *line, clift_job *job);
void clift_add_control_options(clift_command_line *line, clift_job *job);
clift_cli_option clift_extra_input_option(clift_run_options *run);
/** Requires -g and -r, or --fasta. */
void clift_check_sequences(const clift_job *job);
clift_cli_option clift_genome_option(const char **genome);
clift_cli_option clift_edge_option(clift_edge *edge);
clift_cli_option clift_centre_option(clift_centre *centre);
clift_cli_option clift_stranded_option(bool *stranded);

/** -o, --shard and --overwrite. */
void clift_add_output_options(clift_command_line *line, clift_job *job);

/** --task and --per-strand. */
void clift_add_task_options(clift_command_line *line, int *task, bool *per_strand);
/** Those and --heads: what is explained. */
void clift_add_head_options(clift_command_line *line, const char **heads, int *task,
                            bool *per_strand);
/** The same, and against which references. */
void clift_add_shap_options(clift_command_line *line, clift_shap_options *shap);
clift_cli_option clift_shap_rule_option(clift_shap_rule *rule);
clift_cli_option clift_logits_option(bool *logits);
clift_cli_option clift_dtype_option(const char *help, bool *float32);

/** Parses the arguments of a command whose one argument is a folder. @return the folder. */
const char *clift_parse_folder_command(clift_command_line *line, int argc, char **argv);

/** Prints any error, and re-raises a signal that stopped the work. @return the exit status. */
int clift_conclude(clift_progress *progress, clift_status status, const clift_error *err);

/** A command that runs a job. Options fill in the first three members. */
typedef struct {
    clift_model_arguments model;
    clift_job job;
    clift_run_options run;
    clift_status status;
    clift_error err;
    clift_progress progress;
} clift_job_command;

clift_job_command clift_new_job_command(char **argv);

/** The sequences, the models, the device and the output folder. */
void clift_add_dna_job_options(clift_command_line *line, clift_job_command *c);

/** Adds the options of a command that reads DNA and writes a folder, and parses. */
void clift_parse_dna_command(clift_command_line *line, clift_job_command *c, int argc, char **argv);

CLIFT_NODISCARD clift_status clift_run_named_models(const clift_job_command *command,
                                                    clift_error *err);

/** Gives the job its model (unless it is a study), its device and a display of progress. @return
 * whether it can run. */
bool clift_begin_job(clift_job_command *command);
/** Frees those and the lists of inputs, and prints any error. @return the exit status. */
int clift_end_job(clift_job_command *command);
/** Runs the job that `run` chooses, for the model or for each named one, and then ends it. */
int clift_finish_command(clift_job_command *command);
/** The same, after beginning it. */
int clift_run_command(clift_job_command *command);

#endif
