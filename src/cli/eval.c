#include <argp.h>

#include "cli/job_options.h"
#include "clift/eval.h"

enum { MOST_NEIGHBOURS = 10000, LARGEST_BATCH = 65536 };

static void parse_weight_decay(void *decay, const char *text)
{
    *(double *)decay = clift_parse_amount("--weight-decay", text, true);
}

static void parse_optimizer(void *optimizer, const char *text)
{
    const bool is_lars = clift_parse_choice("--optimizer", text, "lars|momentum|adam") == 0;
    *(clift_optimizer *)optimizer = is_lars ? CLIFT_OPTIMIZER_LARS : CLIFT_OPTIMIZER_OTHER;
}

int clift_eval_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_eval_job_options eval = {0};
    clift_loss_settings *loss = &eval.loss;
    const clift_cli_option options[] = {
        {.help = "Images:", .group = 2},
        {"images", "IMAGES",
         "A folder for each class, a flat folder, one image, a TFDS folder or TFRecords", 'i',
         .text = &eval.images},
        {"split", "NAME",
         "The split of a TFDS folder (default: eval_split in flags.json, else test)",
         .text = &eval.split},
        {"ignore-classifier", NULL, "The checkpoint's classifier is for other classes",
         .given = &eval.ignore_classifier},
        {.help = "Probes of the embeddings, which need no classifier:", .group = 3},
        {"train", "IMAGES", "Labelled images for nearest neighbours and a linear probe",
         .text = &eval.train},
        {"train-split", "NAME", "The split to train on, of --train or else of -i",
         .text = &eval.train_split},
        {"neighbours", "K", "How many vote (default: 20)", .integer = &eval.neighbours, .least = 1,
         .most = MOST_NEIGHBOURS},
        {"neighbors", .letter = 'k', .flags = OPTION_ALIAS, .integer = &eval.neighbours, .least = 1,
         .most = MOST_NEIGHBOURS},
        {"probe-l2", "X", "The linear probe's penalty, scikit-learn's 1/C (default: 1)",
         .amount = &eval.probe_l2},
        {.help = "For upstream's losses (default: from flags.json, else left out):", .group = 4},
        {"weight-decay", "X", "As in training", .parse = parse_weight_decay,
         .context = &loss->weight_decay, .given = &loss->has_weight_decay},
        {"optimizer", "lars|momentum|adam", "Which decides what weights decay",
         .parse = parse_optimizer, .context = &loss->optimizer},
        {"temperature", "X", "Of the contrastive loss", .amount = &loss->temperature},
        {"eval-batch-size", "N", "Upstream's; it changes only the losses",
         .integer = &loss->batch_size, .least = 1, .most = LARGEST_BATCH},
        {0},
    };
    clift_command_line line = {
        "-m CHECKPOINT -i IMAGES -o DIR",
        .summary =
            "Writes a SimCLR checkpoint's embeddings, predictions and metrics for images of any "
            "size."};

    clift_add_options(&line, options);
    clift_add_output_options(&line, &c.job);
    clift_add_model_options(&line, &c.model, CLIFT_IMAGE_MODELS);
    clift_parse_command_line(&line, argc, argv);
    if (!eval.images)
        clift_usage_error("name the images with -i");
    if ((eval.neighbours || eval.probe_l2 > 0) && !eval.train && !eval.train_split)
        clift_usage_error("the probes need --train or --train-split");
    eval.threads = c.model.device.threads;
    c.run.eval = &eval;
    return clift_run_command(&c);
}
