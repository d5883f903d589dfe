/* The options that say what is explained, against what, and how it is stored. */
#include "cli/job_options.h"

void clift_add_task_options(clift_command_line *line, int *task, bool *per_strand)
{
    const clift_cli_option options[] = {
        {"task", "N", "The task of a multi-task BPNet (default: 0)", .group = 4, .integer = task,
         .most = INT32_MAX},
        {"per-strand", NULL, "A softmax for each strand, as --orig-multi-loss has",
         .given = per_strand},
        {0},
    };
    clift_add_options(line, options);
}

void clift_add_head_options(clift_command_line *line, const char **heads, int *task,
                            bool *per_strand)
{
    const clift_cli_option options[] = {
        {.help = "Scores:", .group = 4},
        {"heads", "LIST",
         "counts and profile; for other models, classes, or outputs as NAME, NAME:INDEX, "
         "NAME:FIRST-LAST or, summed over positions, NAME:sum:TRACK (default: all)",
         .text = heads},
        {0},
    };
    clift_add_options(line, options);
    clift_add_task_options(line, task, per_strand);
}

void clift_add_shap_options(clift_command_line *line, clift_shap_options *shap)
{
    const clift_cli_option options[] = {
        {"shuffles", "N", "References for each sequence (default: 20)", .integer = &shap->shuffles,
         .least = 1, .most = CLIFT_MOST_SHUFFLES},
        {"seed", "N", "The seed of the shuffles (default: 20210304)", .seed = &shap->seed},
        {0},
    };
    clift_add_head_options(line, &shap->heads, &shap->task, &shap->per_strand);
    clift_add_options(line, options);
}

static void parse_shap_rule(void *rule, const char *text)
{
    *(clift_shap_rule *)rule = clift_parse_choice("--shap-rule", text, CLIFT_SHAP_RULE_NAMES);
}

clift_cli_option clift_shap_rule_option(clift_shap_rule *rule)
{
    return (clift_cli_option){"shap-rule",
                              "TOOL",
                              "bpnet, bpnet-lite or cherimoya: how the profile is explained, and "
                              "which controls the references get (default: the model's own)",
                              .group = 4,
                              .parse = parse_shap_rule,
                              .context = rule};
}

clift_cli_option clift_logits_option(bool *logits)
{
    return (clift_cli_option){"logits", NULL,
                              "Take what goes into a final sigmoid, softmax or softplus",
                              .group = 4, .given = logits};
}

static void parse_dtype(void *float32, const char *text)
{
    *(bool *)float32 = clift_parse_choice("--dtype", text, "float16|float32") == 1;
}

clift_cli_option clift_dtype_option(const char *help, bool *float32)
{
    return (clift_cli_option){"dtype",    "float16|float32",    help,
                              .group = 5, .parse = parse_dtype, .context = float32};
}
