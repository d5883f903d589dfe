#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/legacy/legacy_command.h"
#include "clift/legacy.h"

/* Where the three commands' flags store their values. */
typedef struct {
    clift_parser parser;
    clift_job_command run;
    clift_legacy_options legacy;
    const char *prefix; /* with its folder */
    char folder[PATH_MAX];
    long long tqdm, batch_size;
    clift_words chroms;
} chrombpnet_settings;

// clang-format off
#define INPUT_FLAGS(s) \
    {"--genome", "-g", "FASTA", .text = &(s)->run.job.genome, .required = true}, \
    {"--regions", "-r", "narrowPeak or BED", .text = &(s)->run.job.regions, .required = true}, \
    {"--output-prefix", "-op", "The files' folder, and how their names begin", \
     .text = &(s)->prefix, .required = true}
#define TRACK_FLAGS(s) \
    {"--chrom-sizes", "-c", "For the tracks", .text = &(s)->legacy.chrom_sizes, .required = true}, \
    {"--output-prefix-stats", "-os", "A file for the last track's quantiles", \
     .text = &(s)->legacy.statistics}, \
    {"--tqdm", "-t", .integer = &(s)->tqdm, .idle = "progress is always shown"}, \
    {"--debug-chr", "-d", "Use only the regions on these", .list = &(s)->chroms}
#define MODEL_FLAG(s) \
    {"--model-h5", "-m", "The no-bias model", .text = (s)->run.model.paths, .required = true}
#define BATCH_FLAG(s) \
    {"--batch-size", "-bs", .integer = &(s)->batch_size, .least = 1, .idle = CLIFT_OWN_BATCHES}
// clang-format on

/* `dotted` says that the command puts a dot after the prefix. */
static void parse(chrombpnet_settings *s, clift_flag *flags, bool dotted, int argc, char **argv)
{
    s->parser.flags = flags;
    clift_argparse(&s->parser, argc, argv);

    const char *slash = strrchr(s->prefix, '/');
    s->legacy.prefix = slash ? slash + 1 : s->prefix;
    if (*s->legacy.prefix == '.' || (dotted && !*s->legacy.prefix))
        clift_usage_error(
            "--output-prefix would make hidden files; end it with a name, as in out/k562");
    const int length = !slash ? 0 : slash == s->prefix ? 1 : (int)(slash - s->prefix);
    if (snprintf(s->folder, sizeof s->folder, "%.*s", length, s->prefix) >= PATH_MAX)
        clift_usage_error("--output-prefix is too long");
    s->run.job.output = slash ? s->folder : ".";
    s->legacy.chroms = s->chroms.words;
    s->legacy.chrom_count = s->chroms.count;
    s->legacy.threads = s->run.model.device.threads;
}

static int contribs(chrombpnet_settings *s, int argc, char **argv)
{
    clift_words heads = {0};
    clift_flag flags[] = {
        MODEL_FLAG(s),
        INPUT_FLAGS(s),
        {"--profile-or-counts", "-pc", "(default: both)", .list = &heads,
         .choices = "counts|profile", .fallback = "[\"counts\", \"profile\"]"},
        TRACK_FLAGS(s),
        {0},
    };
    parse(s, flags, true, argc, argv);
    const char *chosen = heads.count ? heads.words[0] : "counts,profile";
    for (size_t i = 1; i < heads.count; i++)
        if (strcmp(heads.words[i], heads.words[0]) != 0)
            chosen = "counts,profile";
    char *config;
    clift_job_command *c = &s->run;
    c->status = clift_flags_as_json(flags, "contribs_bw", &config, &c->err);
    s->legacy.config = config;
    if (!c->status && clift_begin_job(c))
        c->status = clift_chrombpnet_contribs(&c->job, &s->legacy, chosen, &c->err);
    free(config);
    return clift_end_job(c);
}

static int predict(chrombpnet_settings *s, int argc, char **argv)
{
    enum { MODELS = 3 };
    static const char *const TAGS[MODELS] = {"chrombpnet_nobias", "chrombpnet", "bias"};
    const char *paths[MODELS] = {0}, *observed = NULL;
    clift_flag flags[] = {
        {"--chrombpnet-model-nb", "-cmb", "The no-bias model", .text = &paths[0]},
        {"--chrombpnet-model", "-cm", "The full model", .text = &paths[1]},
        {"--bias-model", "-bm", "The bias model; give at least one of the three",
         .text = &paths[2]},
        INPUT_FLAGS(s),
        {"--bigwig", "-bw", "Observed signal; adds HDF5 files, metrics and plots",
         .text = &observed},
        TRACK_FLAGS(s),
        BATCH_FLAG(s),
        {0},
    };
    parse(s, flags, false, argc, argv);
    if (!paths[0] && !paths[1] && !paths[2])
        clift_usage_error("name a model with -cmb, -cm or -bm");
    for (int i = 0; i < MODELS; i++)
        if (paths[i] && access(paths[i], R_OK)) { /* now, not after the models before it */
            fprintf(stderr, "clift: error: cannot open %s: %s\n", paths[i], strerror(errno));
            return EXIT_FAILURE;
        }

    int exit_status = EXIT_SUCCESS;
    for (int i = 0; !exit_status && i < MODELS; i++) {
        clift_job_command c = s->run;
        if (!(c.model.paths[0] = paths[i]))
            continue;
        if (clift_begin_job(&c))
            c.status = clift_chrombpnet_predict(&c.job, &s->legacy, TAGS[i], observed, &c.err);
        exit_status = clift_end_job(&c);
    }
    return exit_status;
}

static int footprints(chrombpnet_settings *s, int argc, char **argv)
{
    const char *fold = NULL, *motifs = NULL;
    clift_flag flags[] = {
        MODEL_FLAG(s),
        INPUT_FLAGS(s),
        {"--chr-fold-path", "-fl", "JSON; its test chromosomes are used", .text = &fold,
         .required = true},
        {"--motifs-to-pwm", "-pwm_f", "A name and bases on each line", .text = &motifs,
         .required = true},
        BATCH_FLAG(s),
        {"--ylim", .refused = "each plot's axis fits its footprint"},
        {0},
    };
    parse(s, flags, true, argc, argv);
    if (clift_begin_job(&s->run))
        s->run.status =
            clift_chrombpnet_footprints(&s->run.job, &s->legacy, fold, motifs, &s->run.err);
    return clift_end_job(&s->run);
}

static const struct {
    const char *name;
    int (*run)(chrombpnet_settings *s, int argc, char **argv);
    const char *summary;
} commands[] = {
    {"contribs_bw", contribs,
     "DeepSHAP scores and their tracks, with chrombpnet's flags and files."},
    {"pred_bw", predict, "Predicted tracks and their metrics, with chrombpnet's flags and files."},
    {"footprints", footprints, "Marginal footprints of motifs, with chrombpnet's flags and files."},
};
enum { COMMANDS = CLIFT_COUNT(commands) };

int clift_chrombpnet_command(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (int i = 0; i < COMMANDS; i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        static char program[64];
        snprintf(program, sizeof program, "%s %s", argv[0], name);
        program_invocation_name = program;
        chrombpnet_settings s = {{commands[i].summary, NULL, &s.run.model.device},
                                 clift_new_job_command(argv),
                                 .tqdm = 1};
        s.run.model.path_count = 1;
        return commands[i].run(&s, argc - 1, argv + 1);
    }

    const bool is_help = strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0;
    FILE *to = is_help ? stdout : stderr;
    if (!is_help && *name)
        fprintf(to, "%s: \"%s\" is not a chrombpnet command that clift supports\n", argv[0], name);
    fprintf(to, "Usage: %s COMMAND OPTION...\n\n", argv[0]);
    for (int i = 0; i < COMMANDS; i++)
        fprintf(to, "  %-12s %s\n", commands[i].name, commands[i].summary);
    return is_help ? clift_exit_status(CLIFT_OK, NULL) : EXIT_USAGE;
}
