/* The command lines of variant-scorer's scripts. */
#include <string.h>

#include "cli/legacy/legacy_command.h"
#include "clift/variants.h"

#define SCHEMAS "bed|plink|plink2|chrombpnet|original"

static const char UNUSED[] = "variant-scorer does not use it either";

typedef struct {
    clift_job_command run;
    clift_variants_options variants;
    clift_variant_script_options script;
    const char *schema;
    long long batch_size;
} script_settings;

// clang-format off
#define SHARED_FLAGS(s) \
    {"--list", "-l", "The variants", .text = &(s).variants.variants, .required = true}, \
    {"--genome", "-g", "FASTA", .text = &(s).run.job.genome, .required = true}, \
    {"--model", "-m", "A ChromBPNet model", .text = &(s).run.model.paths[0], .required = true}, \
    {"--out_prefix", "-o", "Begins the path of each result", .text = &(s).run.job.output, \
     .required = true}, \
    {"--chrom_sizes", "-s", "Variants on other contigs are skipped", \
     .text = &(s).variants.chrom_sizes, .required = true}, \
    {"--schema", "-sc", "(default: from the content)", .text = &(s).schema, .choices = SCHEMAS}, \
    {"--columns", NULL, "As in clift variants", .text = &(s).script.columns}, \
    {"--chrom", "-c", "Scores only the variants on this one", .text = &(s).variants.chromosome}, \
    {"--lite", "-li", "Gives a model's other inputs zeros", .on = &(s).run.job.no_control}, \
    {"--allow-mismatch", NULL, "Goes on although many alleles disagree with the genome", \
     .on = &(s).variants.allow_mismatch}, \
    {"--debug_mode", "-dm", .refused = "to try a sample, give a shorter list"}, \
    {"--batch_size", "-bs", .integer = &(s).batch_size, .idle = CLIFT_OWN_BATCHES}
// clang-format on

static clift_schema parse_schema(const char *name)
{
    return name ? clift_parse_choice("--schema", name, CLIFT_SCHEMA_NAMES) : CLIFT_SCHEMA_AUTO;
}

static int run_script(script_settings *s)
{
    s->variants.schema = parse_schema(s->schema);
    s->script.size = sizeof s->script;
    s->script.variants = &s->variants;
    s->run.model.path_count = 1;
    if (clift_begin_job(&s->run))
        s->run.status = clift_variant_script(&s->run.job, &s->script, &s->run.err);
    return clift_end_job(&s->run);
}

static int score(int argc, char **argv, bool per_chromosome, const char *summary)
{
    script_settings s = {.run = clift_new_job_command(argv),
                         .variants = CLIFT_VARIANTS_DEFAULTS,
                         .script.per_chromosome = per_chromosome};
    long long each = 10, total = -1, max_peaks = 0, seed = s.variants.seed, idle_number;
    const char *idle_text;
    clift_words idle_words;
    bool no_hdf5 = false;

    clift_flag flags[] = {
        SHARED_FLAGS(s),
        {"--num_shuf", "-n", "Null rows for each variant (default: 10)", .integer = &each},
        {"--total_shuf", "-t", "Null rows in all, instead", .integer = &total},
        {"--peaks", "-p", "Adds quantiles among these peaks", .text = &s.variants.peaks},
        {"--max_peaks", "-mp", "Uses a sample of the peaks", .integer = &max_peaks, .least = 1},
        {"--peak_genome", "-pg", "(default: --genome)", .text = &s.variants.peak_genome},
        {"--peak_chrom_sizes", "-ps", "(default: --chrom_sizes)",
         .text = &s.variants.peak_chrom_sizes},
        {"--random_seed", "-r", "(default: 1234)", .integer = &seed, .most = UINT32_MAX},
        {"--forward_only", "-fo", "Predicts one strand", .on = &s.variants.forward_only},
        {"--no_hdf5", NULL, "Leaves out the predictions", .on = &no_hdf5},
        {"--shuffled_scores", "-sh",
         .refused = "a table of null scores does not say which model made it. Leave it out, and "
                    "set the null's size with --total_shuf"},
        {"--bias", "-b", .text = &idle_text, .idle = UNUSED},
        {"--num_chunks", "-nc", .integer = &idle_number, .idle = UNUSED},
        {"--shap_type", "-st", .list = &idle_words, .idle = UNUSED},
        {"--merge", NULL, "Writes one table of all chromosomes", .on = &s.script.merge,
         .idle = per_chromosome ? NULL : UNUSED},
        {0},
    };

    clift_argparse(&(clift_parser){summary, flags, &s.run.model.device}, argc, argv);
    s.variants.null_each = total < 0 ? each : 0;
    s.variants.null_total = total < 0 ? 0 : total;
    s.variants.max_peaks = max_peaks;
    s.variants.seed = (uint32_t)seed;
    s.variants.profiles = !no_hdf5;
    return run_script(&s);
}

int clift_variant_scorer_command(int argc, char **argv)
{
    return score(argc, argv, false,
                 "Scores variants, with the flags and the files of variant_scoring.py.");
}

int clift_variant_chroms_command(int argc, char **argv)
{
    return score(argc, argv, true,
                 "Scores variants, with the flags and the files of variant_scoring.per_chrom.py.");
}

int clift_variant_shap_command(int argc, char **argv)
{
    script_settings s = {.run = clift_new_job_command(argv), .variants = CLIFT_VARIANTS_DEFAULTS};
    clift_words types = {0};
    clift_flag flags[] = {
        SHARED_FLAGS(s),
        {"--shap_type", "-st", "(default: counts)", .list = &types, .choices = "counts|profile"},
        {0},
    };
    const clift_parser parser = {
        "Explains both alleles, with the flags and the files of variant_shap.py.", flags,
        &s.run.model.device};

    clift_argparse(&parser, argc, argv);
    s.variants.shap.heads = types.count ? types.words[0] : "counts";
    for (size_t i = 1; i < types.count; i++)
        if (strcmp(types.words[i], types.words[0]) != 0)
            s.variants.shap.heads = "counts,profile";
    s.variants.explain = s.variants.forward_only = true;
    return run_script(&s);
}

int clift_variant_summary_command(int argc, char **argv)
{
    clift_variant_summary_options options = {.size = sizeof options};
    clift_words tables;
    const char *schema = NULL;
    clift_progress progress;
    clift_error err;
    clift_flag flags[] = {
        {"--score_dir", "-sd", "The tables' folder", .text = &options.folder, .required = true},
        {"--score_list", "-sl", "Each fold's table of scores", .list = &tables, .required = true},
        {"--out_prefix", "-o", "Begins the path of the result", .text = &options.prefix,
         .required = true},
        {"--schema", "-sc", "(default: chrombpnet)", .text = &schema, .choices = SCHEMAS},
        {0},
    };
    const clift_parser parser = {
        "Averages folds' scores, with the flags and the file of variant_summary_across_folds.py.",
        flags, NULL};

    clift_argparse(&parser, argc, argv);
    options.tables = tables.words;
    options.table_count = tables.count;
    options.schema = parse_schema(schema);
    options.observer = clift_progress_start(&progress);
    return clift_conclude(&progress, clift_variant_summary(&options, &err), &err);
}
