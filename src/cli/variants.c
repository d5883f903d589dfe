#include <stdlib.h>

#include "cli/input_options.h"
#include "cli/job_options.h"
#include "cli/shap_options.h"

enum {
    SCHEMA = 0x300,
    EDGE,
    ALLOW_MISMATCH,
    FORWARD_ONLY,
    NULL_EACH,
    NULL_TOTAL,
    NULL_SEED,
    PEAKS,
    MAX_PEAKS,
    SHAP,
    PROFILES,
    DTYPE
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Variants:", 2},
    {"genome", 'g', "GENOME", 0, "FASTA: plain, bgzip or gzip", 0},
    {"variants", 'v', "VARIANTS", 0, "VCF, BCF or a table", 0},
    {"schema", SCHEMA, "NAME", 0,
     "A table's layout: chrombpnet, original, plink, plink2 or bed (default: from its content)", 0},
    {"edge", EDGE, "skip|pad|error", 0,
     "For windows that overhang a contig; pad fills them with N (default: skip)", 0},
    {"allow-mismatch", ALLOW_MISMATCH, NULL, 0,
     "Go on although many alleles disagree with the genome", 0},
    {"forward-only", FORWARD_ONLY, NULL, 0, "Predict one strand, not both", 0},
    {"null", NULL_EACH, "N", 0, "P-values, from N shuffled sequences a variant (default: 0)", 0},
    {"null-total", NULL_TOTAL, "N", 0, "The same, from N in all", 0},
    {"null-seed", NULL_SEED, "N", 0, "Of the null and of --max-peaks (default: 1234)", 0},
    {"peaks", PEAKS, "BED", 0, "Quantiles among the predicted counts of these peaks", 0},
    {"max-peaks", MAX_PEAKS, "N", 0, "Use a sample of N peaks", 0},
    {"shap", SHAP, NULL, 0, "Explain both alleles, and write their difference", 4},
    {"profiles", PROFILES, NULL, 0, "Store both alleles' profiles, as --shap also does", 5},
    {"dtype", DTYPE, "float16|float32", 0, "Of stored profiles and scores (default: float16)", 5},
    {0},
};

typedef struct {
    clift_model_arguments model;
    clift_input_arguments input;
    clift_variants_options variants;
} variants_arguments;

static void check_together(struct argp_state *state, const clift_job *job,
                           const clift_variants_options *variants)
{
    const clift_shap_options *shap = &variants->shap, usual = CLIFT_SHAP_DEFAULTS;

    if (!job->genome || !variants->variants)
        argp_error(state, "name a genome with -g, and variants with -v");
    if (variants->null_each && variants->null_total)
        argp_error(state, "give only one of --null and --null-total");
    if (variants->max_peaks && !variants->peaks)
        argp_error(state, "--max-peaks needs --peaks");
    if (!variants->explain && (shap->heads || shap->per_strand ||
                               shap->shuffles != usual.shuffles || shap->seed != usual.seed))
        argp_error(state, "--heads, --shuffles, --seed and --per-strand need --shap; the null has "
                          "--null and --null-seed");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    variants_arguments *arguments = state->input;
    clift_variants_options *variants = &arguments->variants;
    clift_job *job = &arguments->input.job;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = job;
        state->child_inputs[1] = &arguments->input;
        state->child_inputs[2] = &arguments->model;
        state->child_inputs[3] = &variants->shap;
        return 0;
    case 'g':
        clift_set_once(state, "--genome", &job->genome, text);
        return 0;
    case 'v':
        clift_set_once(state, "--variants", &variants->variants, text);
        return 0;
    case SCHEMA:
        variants->schema = clift_parse_choice(state, "--schema", text, CLIFT_SCHEMA_NAMES);
        return 0;
    case EDGE:
        job->edge = clift_parse_choice(state, "--edge", text, "skip|pad|error");
        return 0;
    case ALLOW_MISMATCH:
        variants->allow_mismatch = true;
        return 0;
    case FORWARD_ONLY:
        variants->forward_only = true;
        return 0;
    case NULL_EACH:
        variants->null_each = clift_parse_integer(state, "--null", text, 0, UINT32_MAX);
        return 0;
    case NULL_TOTAL:
        variants->null_total = clift_parse_integer(state, "--null-total", text, 0, UINT32_MAX);
        return 0;
    case NULL_SEED:
        variants->seed = (uint32_t)clift_parse_integer(state, "--null-seed", text, 0, UINT32_MAX);
        return 0;
    case PEAKS:
        clift_set_once(state, "--peaks", &variants->peaks, text);
        return 0;
    case MAX_PEAKS:
        variants->max_peaks = clift_parse_integer(state, "--max-peaks", text, 1, UINT32_MAX);
        return 0;
    case SHAP:
        variants->explain = true;
        return 0;
    case PROFILES:
        variants->profiles = true;
        return 0;
    case DTYPE:
        variants->float32 = clift_parse_choice(state, "--dtype", text, "float16|float32") == 1;
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "\"%s\" follows no option", text);
        return 0;
    case ARGP_KEY_END:
        check_together(state, job, variants);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_variants_job(job, settings, err);
}

int clift_variants_command(int argc, char **argv)
{
    const struct argp_child children[] = {{.argp = &clift_output_argp},
                                          {.argp = &clift_control_argp},
                                          {.argp = &clift_dna_model_argp},
                                          {.argp = &clift_shap_argp},
                                          {0}};
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "-m MODEL -g GENOME -v VARIANTS -o DIR",
        .doc = "Scores the effect of each variant on the predicted counts and profile, with "
               "variant-scorer's columns.",
        .children = children,
    };
    variants_arguments arguments = {.input.job.arguments = (const char *const *)argv + 1,
                                    .variants = CLIFT_VARIANTS_DEFAULTS};

    clift_parse_arguments(&argp, argc, argv, &arguments);
    const int exit_status =
        clift_run_job(&arguments.model, arguments.input.job, run, &arguments.variants);
    free(arguments.input.controls);
    return exit_status;
}
