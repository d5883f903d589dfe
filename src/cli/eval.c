#include <math.h>
#include <stdlib.h>

#include "cli/job_options.h"

enum {
    SPLIT = 0x300,
    IGNORE_CLASSIFIER,
    TRAIN,
    TRAIN_SPLIT,
    NEIGHBOURS,
    PROBE_L2,
    WEIGHT_DECAY,
    OPTIMIZER,
    TEMPERATURE,
    BATCH_SIZE
};
enum { MOST_NEIGHBOURS = 10000, LARGEST_BATCH = 65536 };

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Images:", 2},
    {"images", 'i', "IMAGES", 0,
     "A folder for each class, a flat folder, one image, a TFDS folder or TFRecords", 0},
    {"split", SPLIT, "NAME", 0, "The split of a TFDS folder (default: test)", 0},
    {"ignore-classifier", IGNORE_CLASSIFIER, NULL, 0,
     "The checkpoint's classifier is for other classes", 0},
    {NULL, 0, NULL, 0, "Probes of the embeddings, which need no classifier:", 3},
    {"train", TRAIN, "IMAGES", 0, "Labelled images for nearest neighbours and a linear probe", 0},
    {"train-split", TRAIN_SPLIT, "NAME", 0, "The split to train on, of --train or else of -i", 0},
    {"neighbours", NEIGHBOURS, "K", 0, "How many vote (default: 20)", 0},
    {"neighbors", 'k', NULL, OPTION_ALIAS, NULL, 0},
    {"probe-l2", PROBE_L2, "X", 0, "The linear probe's penalty, scikit-learn's 1/C (default: 1)",
     0},
    {NULL, 0, NULL, 0, "For upstream's losses (default: from flags.json, else left out):", 4},
    {"weight-decay", WEIGHT_DECAY, "X", 0, "As in training", 0},
    {"optimizer", OPTIMIZER, "lars|momentum|adam", 0, "Which decides what weights decay", 0},
    {"temperature", TEMPERATURE, "X", 0, "Of the contrastive loss", 0},
    {"eval-batch-size", BATCH_SIZE, "N", 0, "Upstream's; it changes only the losses", 0},
    {0},
};

typedef struct {
    clift_model_arguments model;
    clift_job job;
    clift_eval_job_options eval;
} eval_arguments;

static double parse_amount(struct argp_state *state, const char *option, const char *text,
                           bool may_be_zero)
{
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < 0 || (value == 0 && !may_be_zero))
        argp_error(state, "%s takes a number %s, not \"%s\"", option,
                   may_be_zero ? "from 0 up" : "above 0", text);
    return value;
}

static error_t parse_loss_setting(int key, const char *text, struct argp_state *state,
                                  clift_loss_settings *loss)
{
    switch (key) {
    case WEIGHT_DECAY:
        loss->has_weight_decay = true;
        loss->weight_decay = parse_amount(state, "--weight-decay", text, true);
        return 0;
    case OPTIMIZER:
        loss->optimizer = clift_parse_choice(state, "--optimizer", text, "lars|momentum|adam") == 0
                              ? CLIFT_OPTIMIZER_LARS
                              : CLIFT_OPTIMIZER_OTHER;
        return 0;
    case TEMPERATURE:
        loss->temperature = parse_amount(state, "--temperature", text, false);
        return 0;
    case BATCH_SIZE:
        loss->batch_size =
            (int)clift_parse_integer(state, "--eval-batch-size", text, 1, LARGEST_BATCH);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void check_together(struct argp_state *state, const eval_arguments *arguments)
{
    const clift_eval_job_options *eval = &arguments->eval;
    if (!eval->images)
        argp_error(state, "name the images with -i");
    if ((eval->neighbours || eval->probe_l2 > 0) && !eval->train && !eval->train_split)
        argp_error(state, "the probes need --train or --train-split");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    eval_arguments *arguments = state->input;
    clift_eval_job_options *eval = &arguments->eval;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->job;
        state->child_inputs[1] = &arguments->model;
        return 0;
    case 'i':
        clift_set_once(state, "--images", &eval->images, text);
        return 0;
    case SPLIT:
        clift_set_once(state, "--split", &eval->split, text);
        return 0;
    case IGNORE_CLASSIFIER:
        eval->ignore_classifier = true;
        return 0;
    case TRAIN:
        clift_set_once(state, "--train", &eval->train, text);
        return 0;
    case TRAIN_SPLIT:
        clift_set_once(state, "--train-split", &eval->train_split, text);
        return 0;
    case NEIGHBOURS:
    case 'k':
        eval->neighbours =
            (int)clift_parse_integer(state, "--neighbours", text, 1, MOST_NEIGHBOURS);
        return 0;
    case PROBE_L2:
        eval->probe_l2 = parse_amount(state, "--probe-l2", text, false);
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "\"%s\" follows no option", text);
        return 0;
    case ARGP_KEY_END:
        check_together(state, arguments);
        return 0;
    default:
        return parse_loss_setting(key, text, state, &eval->loss);
    }
}

static clift_status run(const clift_job *job, void *settings, clift_error *err)
{
    return clift_eval_job(job, settings, err);
}

int clift_eval_command(int argc, char **argv)
{
    const struct argp_child children[] = {
        {.argp = &clift_output_argp}, {.argp = &clift_image_model_argp}, {0}};
    const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "-m CHECKPOINT -i IMAGES -o DIR",
        .doc = "Writes a SimCLR checkpoint's embeddings, predictions and metrics for images of any "
               "size.",
        .children = children,
    };
    eval_arguments arguments = {.job.arguments = (const char *const *)argv + 1};

    clift_parse_arguments(&argp, argc, argv, &arguments);
    arguments.eval.threads = arguments.model.device.threads;
    return clift_run_job(&arguments.model, arguments.job, run, &arguments.eval);
}
