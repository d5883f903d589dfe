#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/input_options.h"
#include "cli/job_options.h"
#include "cli/shap_options.h"

enum { EXPECTED = 0x300, ROWS, SPLIT, NAME_WIDTH = 24 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Comparison:", 7},
    {"expected", EXPECTED, "FILE|DIR|cpu", 0,
     "TensorFlow's results, as write_expected.py saves them; a folder that bpnet-shap wrote; or "
     "the CPU's results, on the input above",
     0},
    {"rows", ROWS, "N", 0, "How many to compare (default: a whole file, or else 16)", 0},
    {NULL, 0, NULL, 0, "Images, for a SimCLR checkpoint:", 6},
    {"images", 'i', "IMAGES", 0, "As for clift eval", 0},
    {"split", SPLIT, "NAME", 0, "The split of a TFDS folder (default: test)", 0},
    {0},
};

typedef struct {
    clift_model_arguments model;
    clift_input_arguments input;
    clift_validate_options options;
    bool is_folder;
    int checks;
} validate_arguments;

static void check_together(struct argp_state *state, validate_arguments *arguments)
{
    const clift_job *job = &arguments->input.job;
    const char *expected = arguments->options.expected, *images = arguments->options.images;
    const bool has_controls = job->control_count || job->input_data || job->no_control;
    const bool has_sequences = job->genome || job->regions || job->fasta || has_controls;
    struct stat info;

    if (arguments->options.split && !images)
        argp_error(state, "--split needs -i");
    if (has_sequences && images)
        argp_error(state, "give either images or sequences");
    if (!expected) {
        argp_error(state, "name a file, a folder or cpu with --expected");
    } else if (strcmp(expected, "cpu") == 0) {
        arguments->options.expected = NULL;
        if (has_sequences &&
            (job->fasta ? job->genome || job->regions : !job->genome || !job->regions))
            argp_error(state, "give either -g and -r, or --fasta");
    } else if (stat(expected, &info) == 0 && S_ISDIR(info.st_mode)) {
        arguments->is_folder = true;
        if (job->regions || job->fasta || images)
            argp_error(
                state,
                "a folder holds its own sequences; only its genome and controls can be given");
    } else if (has_sequences || images) {
        argp_error(state, "an expected file holds its own inputs; others go with --expected cpu");
    }
    if (!arguments->model.path_count && !arguments->is_folder)
        argp_error(state, "name a model with -m");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    validate_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->input;
        state->child_inputs[1] = &arguments->model;
        state->child_inputs[2] = &arguments->options.shap;
        return 0;
    case EXPECTED:
        clift_set_once(state, "--expected", &arguments->options.expected, text);
        return 0;
    case 'i':
        clift_set_once(state, "--images", &arguments->options.images, text);
        return 0;
    case SPLIT:
        clift_set_once(state, "--split", &arguments->options.split, text);
        return 0;
    case ROWS:
        arguments->options.rows = clift_parse_integer(state, "--rows", text, 1, INT32_MAX);
        return 0;
    case ARGP_KEY_END:
        check_together(state, arguments);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void print_check(void *context, const clift_check *check)
{
    validate_arguments *arguments = context;
    if (arguments->checks++ == 0)
        printf("%-*s %-26s %8s %10s\n", NAME_WIDTH, "result", "measure", "error", "tolerance");
    clift_print_name(check->result, NAME_WIDTH);
    printf(" %-26s %8.1e %10.0e  %s\n", check->measure, check->error, check->tolerance,
           check->passed ? "ok" : "FAILED");
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    const validate_arguments *arguments = settings;
    bool passed;
    const clift_status status =
        arguments->is_folder ? clift_validate_legacy_folder(job, &arguments->options, &passed, err)
                             : clift_validate_job(job, &arguments->options, &passed, err);
    if (status || passed)
        return status;
    *err = (clift_error){"the results are beyond their tolerances"};
    return CLIFT_EINVAL;
}

int clift_validate_command(int argc, char **argv)
{
    const struct argp_child children[] = {{.argp = &clift_input_argp},
                                          {.argp = &clift_any_model_argp},
                                          {.argp = &clift_shap_argp},
                                          {0}};
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "-m MODEL --expected FILE\n[-m MODEL] --expected DIR\n"
                    "-m MODEL --expected cpu -g GENOME -r REGIONS\n"
                    "-m CHECKPOINT --expected cpu -i IMAGES",
        .doc = "Prints each result's error against its tolerance, and fails beyond it.",
        .children = children,
    };
    validate_arguments arguments = {
        .model.optional = true,
        .input.optional = true,
        .options = {.shap = CLIFT_SHAP_DEFAULTS, .report = print_check, .context = &arguments}};
    char *recorded_model = NULL;
    clift_status status = CLIFT_OK;
    clift_error err;

    clift_parse_arguments(&argp, argc, argv, &arguments);
    const char *expected = arguments.options.expected;
    if (!arguments.model.path_count) {
        status = clift_legacy_folder_model(expected, &recorded_model, &err);
        arguments.model.paths[arguments.model.path_count++] = recorded_model;
    } else if (expected && !arguments.is_folder) {
        status = clift_expected_model_options(expected, &arguments.model.model, &err);
    }
    const int exit_status =
        status ? clift_exit_status(status, &err)
               : clift_run_job(&arguments.model, arguments.input.job, run, &arguments);
    free(recorded_model);
    free(arguments.input.controls);
    return exit_status;
}
