#include "cli/job_options.h"
#include "cli/shap_options.h"

enum { DTYPE = 0x300, STDERR };

static const struct argp_option options[] = {
    {"dtype", DTYPE, "float16|float32", 0, "Of the stored scores (default: float16)", 5},
    {"stderr", STDERR, NULL, 0, "Also store each projected score's standard error", 5},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    clift_shap_job_options *settings = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &settings->shap;
    else if (key == DTYPE)
        settings->float32 = clift_parse_choice(state, "--dtype", text, "float16|float32") == 1;
    else if (key == STDERR)
        settings->standard_errors = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_shap_job(job, settings, err);
}

int clift_shap_command(int argc, char **argv)
{
    clift_shap_job_options settings = {.shap = CLIFT_SHAP_DEFAULTS};
    const struct argp_child children[] = {{.argp = &clift_shap_argp}, {0}};
    const clift_job_command command = {
        .argp = &(struct argp){.options = options, .parser = parse, .children = children},
        .summary = "Writes DeepSHAP scores for each head, in bpnet-shap's layout.",
        .settings = &settings,
        .run = run,
    };
    return clift_run_job_command(&command, argc, argv);
}
