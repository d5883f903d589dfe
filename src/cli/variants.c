#include <stdlib.h>

#include "base/file.h"
#include "cli/job_options.h"
#include "clift/variants.h"

static void parse_schema(void *schema, const char *text)
{
    *(clift_schema *)schema = clift_parse_choice("--schema", text, CLIFT_SCHEMA_NAMES);
}

static bool explains(const clift_run_options *run)
{
    return run->variants->explain || run->explain_top;
}

static void check_together(const clift_job_command *c)
{
    const clift_run_options *run = &c->run;
    const clift_variants_options *variants = run->variants;
    const clift_shap_options *shap = &variants->shap, usual = CLIFT_SHAP_DEFAULTS;

    if (!c->job.genome || !variants->variants)
        clift_usage_error("name a genome with -g, and variants with -v");
    if (variants->null_each && variants->null_total)
        clift_usage_error("give only one of --null and --null-total");
    if (variants->max_peaks && !variants->peaks && !c->model.study.table)
        clift_usage_error("--max-peaks needs --peaks");
    if (variants->forward_only && run->rc_average)
        clift_usage_error("give only one of --forward-only and --rc-average");
    if (!explains(run) && (run->shap_rule || shap->per_strand || shap->shuffles != usual.shuffles ||
                           shap->seed != usual.seed))
        clift_usage_error("--shuffles, --seed, --per-strand and --shap-rule need --shap or "
                          "--explain-top; the null has --null and --null-seed");
}

/* Without a profile, they also choose the table's columns. */
static void check_heads(const clift_model *model, const clift_run_options *run)
{
    if (model && run->variants->shap.heads && !explains(run) &&
        clift_model_describe(model)->profile_length)
        clift_usage_error("for a model with a profile, --heads needs --shap or --explain-top");
}

/* `merged` is null, or a folder that stands in for -o. */
static int run_variants(const char *merged, int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_variants_options v = CLIFT_VARIANTS_DEFAULTS;
    const clift_cli_option options[] = {
        {.help = "Variants:", .group = 2},
        clift_genome_option(&c.job.genome),
        {"variants", "VARIANTS", "VCF, BCF or a table", 'v', .text = &v.variants},
        {"schema", "NAME",
         "A table's layout: chrombpnet, original, plink, plink2 or bed (default: from its content)",
         .parse = parse_schema, .context = &v.schema},
        {"columns", "KEY=COLUMN,...",
         "A table's columns, by heading or by number from 1. The keys are chr, pos (or start, "
         "from 0), end, allele1, allele2, id, variant (names such as 1:100:A:G), genome_allele "
         "and effect_allele (default: from its content)",
         .text = &c.run.columns},
        {"keep", "COLUMNS|all", "Copy these columns of the input to the tables, as in beta,p",
         .text = &c.run.keep},
        clift_edge_option(&c.job.edge),
        {"allow-mismatch", NULL, "Go on although many alleles disagree with the genome",
         .given = &v.allow_mismatch},
        {"forward-only", NULL, "Predict one strand, not both", .given = &v.forward_only},
        {"rc-average", NULL, "Predict both, also with a model that has no profile",
         .given = &c.run.rc_average},
        {"null", "N", "P-values, from N shuffled sequences a variant (default: 0)",
         .size = &v.null_each, .most = UINT32_MAX},
        {"null-total", "N", "The same, from N in all", .size = &v.null_total, .most = UINT32_MAX},
        {"null-seed", "N", "Of the null and of --max-peaks (default: 1234)", .seed = &v.seed},
        {"peaks", "BED", "Quantiles among the predicted counts of these peaks", .text = &v.peaks},
        clift_centre_option(&c.run.centre),
        {"max-peaks", "N", "Use a sample of N peaks", .size = &v.max_peaks, .least = 1,
         .most = UINT32_MAX},
        clift_extra_input_option(&c.run),
        {"shap", NULL, "Explain both alleles, and write their difference", .group = 4,
         .given = &v.explain},
        {"explain-top", "N", "The same for only the N strongest variants, in DIR/explained",
         .integer = &c.run.explain_top, .least = 1, .most = INT32_MAX},
        {"motifs", "FILE",
         "Name the motif that each explained variant makes or breaks: MEME, JASPAR, TF-MoDISco's "
         "results, or a table",
         .text = &c.run.motifs},
        clift_shap_rule_option(&c.run.shap_rule),
        clift_logits_option(&c.run.logits),
        {"profiles", NULL, "Store both alleles' profiles, as --shap also does", .group = 5,
         .given = &v.profiles},
        clift_dtype_option("Of stored profiles and scores (default: float16)", &v.float32),
        {0},
    };
    clift_command_line line = {
        "-m MODEL -g GENOME -v VARIANTS -o DIR\n--models FILE -g GENOME -v VARIANTS -o DIR",
        .summary = "Scores the effect of each variant on the predicted counts and profile, with "
                   "variant-scorer's columns; or on each output of any other model."};

    clift_add_options(&line, options);
    clift_add_output_options(&line, &c.job);
    clift_add_control_options(&line, &c.job);
    clift_add_model_options(&line, &c.model, CLIFT_DNA_MODELS);
    clift_add_shap_options(&line, &v.shap);
    clift_parse_command_line(&line, argc, argv);
    c.run.variants = &v;
    check_together(&c);
    if (merged && clift_is_standard_input(v.variants)) /* it cannot be read again */
        return EXIT_FAILURE;
    if (merged) {
        c.job.output = merged;
        c.job.overwrite = false;
        c.job.shard_count = 0;
        c.model.device = (clift_device_options){.precision = c.model.device.precision};
    }
    if (!clift_begin_job(&c))
        return clift_end_job(&c);
    check_heads(c.job.model, &c.run);
    return clift_finish_command(&c);
}

int clift_variants_command(int argc, char **argv)
{
    return run_variants(NULL, argc, argv);
}

int clift_explain_merged_variants(const char *folder, int argc, char **argv)
{
    return run_variants(folder, argc, argv);
}
