/* The command line of variant-scorer's variant_scoring.py. */
#include "cli/legacy/legacy_command.h"
#include "clift/variants.h"

static const char UNUSED[] = "variant-scorer does not use it either";

int clift_variant_scorer_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_variants_options options = CLIFT_VARIANTS_DEFAULTS;
    long long each = 10, total = -1, max_peaks = 0, seed = options.seed, idle_number;
    const char *schema = NULL, *idle_text;
    clift_words idle_words;
    bool no_hdf5 = false, idle_switch;

    clift_flag flags[] = {
        {"--list", "-l", "The variants", .text = &options.variants, .required = true},
        {"--genome", "-g", "FASTA", .text = &c.job.genome, .required = true},
        {"--model", "-m", "A ChromBPNet model", .text = &c.model.paths[0], .required = true},
        {"--out_prefix", "-o", "Begins the path of each result", .text = &c.job.output,
         .required = true},
        {"--chrom_sizes", "-s", "Variants on other contigs are skipped",
         .text = &options.chrom_sizes, .required = true},
        {"--schema", "-sc", "(default: from the content)", .text = &schema,
         .choices = "bed|plink|plink2|chrombpnet|original"},
        {"--num_shuf", "-n", "Null rows for each variant (default: 10)", .integer = &each},
        {"--total_shuf", "-t", "Null rows in all, instead", .integer = &total},
        {"--peaks", "-p", "Adds quantiles among these peaks", .text = &options.peaks},
        {"--max_peaks", "-mp", "Uses a sample of the peaks", .integer = &max_peaks, .least = 1},
        {"--peak_genome", "-pg", "(default: --genome)", .text = &options.peak_genome},
        {"--peak_chrom_sizes", "-ps", "(default: --chrom_sizes)",
         .text = &options.peak_chrom_sizes},
        {"--chrom", "-c", "Scores only the variants on this one", .text = &options.chromosome},
        {"--random_seed", "-r", "(default: 1234)", .integer = &seed, .most = UINT32_MAX},
        {"--forward_only", "-fo", "Predicts one strand", .on = &options.forward_only},
        {"--no_hdf5", NULL, "Leaves out the predictions", .on = &no_hdf5},
        {"--lite", "-li", "Gives a model's other inputs zeros", .on = &c.job.no_control},
        {"--allow-mismatch", NULL, "Goes on although many alleles disagree with the genome",
         .on = &options.allow_mismatch},
        {"--shuffled_scores", "-sh",
         .refused = "a table of null scores does not say which model made it. Leave it out, and "
                    "set the null's size with --total_shuf"},
        {"--debug_mode", "-dm", .refused = "to try a sample, give a shorter list"},
        {"--batch_size", "-bs", .integer = &idle_number, .idle = CLIFT_OWN_BATCHES},
        {"--bias", "-b", .text = &idle_text, .idle = UNUSED},
        {"--num_chunks", "-nc", .integer = &idle_number, .idle = UNUSED},
        {"--shap_type", "-st", .list = &idle_words, .idle = UNUSED},
        {"--merge", NULL, .on = &idle_switch, .idle = UNUSED},
        {0},
    };
    const clift_parser parser = {
        "Scores variants, with the flags and the files of variant_scoring.py.", flags,
        &c.model.device};

    clift_argparse(&parser, argc, argv);
    if (schema) /* otherwise the layout is detected from the content, so a VCF works too */
        options.schema = clift_parse_choice("--schema", schema, CLIFT_SCHEMA_NAMES);
    options.null_each = total < 0 ? each : 0;
    options.null_total = total < 0 ? 0 : total;
    options.max_peaks = max_peaks;
    options.seed = (uint32_t)seed;
    options.profiles = !no_hdf5;
    c.model.path_count = 1;
    if (clift_begin_job(&c))
        c.status = clift_variant_scorer(&c.job, &options, &c.err);
    return clift_end_job(&c);
}
