#include <argp.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/timers.h"
#include "base/util.h"
#include "cli/cli.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"shap", clift_shap_command, "DeepSHAP contribution scores for regions or sequences"},
    {"predict", clift_predict_command, "a model's outputs for regions or sequences"},
    {"ism", clift_ism_command, "the effect of every substitution in the central bases"},
    {"variants", clift_variants_command, "the effects of variants on counts and profiles"},
    {"footprint", clift_footprint_command,
     "the mean profile around motifs put into background regions"},
    {"marginalize", clift_marginalize_command,
     "the mean effect of motifs, or of a spaced pair, on predictions"},
    {"run", clift_run_arrays_command, "any model's outputs for named arrays, such as token ids"},
    {"eval", clift_eval_command, "embeddings and accuracies of a SimCLR checkpoint on images"},
    {"merge", clift_merge_command, "join a job's finished shards"},
    {"tracks", clift_tracks_command, "bigWigs from finished results"},
    {"report", clift_report_command, "an HTML page of a finished run, with sequence logos"},
    {"validate", clift_validate_command, "check a model on a device against TensorFlow or the CPU"},
    {"bench", clift_bench_command, "time a model on each device"},
    {"inspect", clift_inspect_command, "a model's kind, inputs, outputs, layers and cost"},
    {"devices", clift_devices_command, "the devices that clift can run on"},
    {"examples", clift_examples_command, "the folder of the demo and the cluster scripts"},
    {"bpnet-shap", clift_bpnet_shap_command, "bpnet-shap's command line and files"},
    {"bpnet-predict", clift_bpnet_predict_command, "bpnet-predict's"},
    {"chrombpnet", clift_chrombpnet_command,
     "those of chrombpnet's contribs_bw, pred_bw and footprints"},
    {"variant-scorer", clift_variant_scorer_command,
     "those of variant-scorer's variant_scoring.py"},
    {"variant-chroms", clift_variant_chroms_command, "its variant_scoring.per_chrom.py's"},
    {"variant-shap", clift_variant_shap_command, "its variant_shap.py's"},
    {"variant-summary", clift_variant_summary_command, "its variant_summary_across_folds.py's"},
};
enum { COMMANDS = CLIFT_COUNT(commands) };

/* variant-scorer's users type "python [-u] src/variant_scoring.py". */
static const struct {
    const char *pattern, *command;
} scripts[] = {
    {"variant_scoring.py", "variant-scorer"},
    {"variant_scoring[._]per_chrom.py", "variant-chroms"},
    {"variant_shap.py", "variant-shap"},
    {"variant_summary_across_folds.py", "variant-summary"},
};

static void print_usage(FILE *to)
{
    fputs("Usage: clift COMMAND [OPTION...]\n"
          "Predictions and DeepSHAP scores from Keras, PyTorch and ONNX models, without their "
          "frameworks.\n\n",
          to);
    for (int i = 0; i < COMMANDS; i++)
        fprintf(to, "  %-15s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'clift COMMAND --help' lists a command's options; 'clift --version' gives the "
          "version.\n",
          to);
}

static bool is_any(const char *word, const char *a, const char *b)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

static bool names_file(const char *path, const char *pattern)
{
    const char *slash = strrchr(path, '/');
    return fnmatch(pattern, slash ? slash + 1 : path, 0) == 0;
}

/* The place in `argv` of the command or script: after any python and its options. */
static int find_command(int argc, char **argv)
{
    int at = 1;
    if (names_file(argv[at], "python*"))
        do
            at++;
        while (at < argc && argv[at][0] == '-');
    return at < argc && names_file(argv[at], "*.py") ? at : 1;
}

static const char *command_for(const char *word)
{
    for (size_t i = 0; i < CLIFT_COUNT(scripts); i++)
        if (names_file(word, scripts[i].pattern))
            return scripts[i].command;
    return word;
}

/* A phase's serial time is `alone` plus `in turn`; base/timers.h defines them. */
static void print_timers(void)
{
    clift_timers_enter(CLIFT_PHASE_PUBLISH);
    for (clift_phase phase = 0; phase < CLIFT_PHASES; phase++) {
        const clift_phase_times t = clift_timers_read(phase);
        fprintf(stderr, "clift: timer: %s: %.6f s wall, %.6f s CPU, %.6f s alone, %.6f s in turn\n",
                t.name, t.wall, t.cpu, t.wall - t.shared, t.in_turn);
    }
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_USAGE;
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then fails a write, which is reported */
    if (getenv("CLIFT_TIMERS") && !atexit(print_timers))
        clift_timers_start();

    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const int first = find_command(argc, argv);
    for (int i = 0; i < COMMANDS; i++)
        if (strcmp(command_for(argv[first]), commands[i].name) == 0) {
            static char program[32]; /* argp names the program after the first argument */
            snprintf(program, sizeof program, "clift %s", commands[i].name);
            argv[first] = program_invocation_name = program;
            return commands[i].run(argc - first, argv + first);
        }

    if (is_any(argv[1], "--help", "-h") || is_any(argv[1], "help", "-?")) {
        print_usage(stdout);
    } else if (is_any(argv[1], "--version", "-V")) {
        printf("clift %s\n", clift_version());
    } else {
        fprintf(stderr, "clift: there is no command \"%s\"%s%s\n", argv[1],
                first > 1 ? " for " : "", first > 1 ? argv[first] : "");
        print_usage(stderr);
        return EXIT_USAGE;
    }
    return clift_exit_status(CLIFT_OK, NULL);
}
