#include <argp.h>
#include <inttypes.h>
#include <string.h>

#include "cli/job_options.h"
#include "cli/progress.h"
#include "clift/ports.h"
#include "clift/tasks.h"

/* @return the characters printed. */
static int print_shape(const clift_tensor_info *tensor)
{
    int width = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        width += printf("%s%d", axis ? " x " : "", tensor->shape[axis]);
    return width;
}

static void print_tensor(const char *title, const clift_tensor_info *tensor)
{
    printf("%-12s", title);
    clift_print_name(tensor->name, 0);
    fputs(" (", stdout);
    print_shape(tensor);
    putchar(')');
}

/* Only in ONNX can either axis of an output be the tracks. */
static void print_ports(const clift_model *model)
{
    const clift_model_info *info = clift_model_describe(model);
    const bool names_axes = info->sequence_length && strcmp(info->format, "ONNX") == 0;

    for (int i = 0; i < info->input_count; i++) {
        print_tensor(i ? "" : "inputs", &info->inputs[i]);
        putchar('\n');
    }
    for (int i = 0; i < info->output_count; i++) {
        const int rank = info->outputs[i].rank;
        print_tensor(i ? "" : "outputs", &info->outputs[i]);
        for (int axis = 0; names_axes && rank > 1 && axis < rank; axis++)
            printf("%s%s", axis ? " x " : ": ",
                   axis == clift_model_track_axis(model, i) ? "tracks" : "positions");
        putchar('\n');
    }
}

static void print_layers(const clift_model_info *info)
{
    enum { CLASS_WIDTH = 24, SHAPE_WIDTH = 16 };
    int width = strlen("layer");
    for (int i = 0; i < info->layer_count; i++)
        if ((int)strlen(info->layers[i].result.name) > width)
            width = (int)strlen(info->layers[i].result.name);

    printf("\n%-*s%-*s%-*s%10s %10s\n", width + 2, "layer", CLASS_WIDTH, "class", SHAPE_WIDTH,
           "shape", "parameters", "MFLOP");
    for (const clift_layer_info *layer = info->layers; layer < info->layers + info->layer_count;
         layer++) {
        clift_print_name(layer->result.name, width + 2);
        clift_print_name(layer->class_name, CLASS_WIDTH);
        printf("%*s", SHAPE_WIDTH - print_shape(&layer->result), "");
        printf("%10zu %10.2f\n", layer->parameters, layer->flops / 1e6);
    }
}

static void print_cost(const clift_model_info *info)
{
    const int heads = !info->profile_length ? 1 : 2;
    const int shuffles = CLIFT_SHAP_DEFAULTS.shuffles, passes = 1 + shuffles * (1 + heads);
    printf("%-12s%zu\n", "parameters", info->parameters);
    printf("%-12s%.3g GFLOP a prediction\n", "cost", info->flops / 1e9);
    if (info->sequence_length)
        printf("%-12s%.4g GFLOP to explain %s with %d shuffles\n", "", passes * info->flops / 1e9,
               heads == 1 ? "one value" : "both heads", shuffles);
}

static void print_simclr(const clift_model_info *info)
{
    static const char *const origins[] = {[CLIFT_FROM_DEFAULT] = "the default; set it with",
                                          [CLIFT_FROM_FLAGS_JSON] =
                                              "from flags.json; override with",
                                          [CLIFT_FROM_OPTION] = "from",
                                          [CLIFT_FROM_SHAPES] = "the only one that fits; see"};
    printf("%-12s%s\n", "variant", info->variant);
    if (info->global_step >= 0)
        printf("%-12s%" PRId64 "\n", "step", info->global_step);
    printf("%-12s%d (%s --image-size)\n", "image size", info->image_size,
           origins[info->image_size_origin]);
    if (info->classes)
        printf("%-12s%d classes\n%-12s%d (%s --proj-selector)\n", "classifier", info->classes,
               "selector", info->proj_selector, origins[info->proj_selector_origin]);
    else
        printf("%-12snone: the network was only pretrained\n", "classifier");
}

static void print_member(void *listed, const clift_archive_member *member)
{
    if (!(*(int *)listed)++)
        printf("%-6s%-12s%10s  %s\n", "fold", "format", "MB", "member");
    if (member->fold < 0)
        printf("%-6s", "-");
    else
        printf("%-6d", member->fold);
    printf("%-12s%10.2f  ", member->format, member->size / 1e6);
    clift_print_name(member->name, 0);
    putchar('\n');
}

static clift_status print_members(const char *path, clift_error *err)
{
    int listed = 0;
    const clift_status status = clift_archive_list(path, print_member, &listed, err);
    if (listed)
        putchar('\n');
    return status;
}

static void print_tasks(const clift_model *model)
{
    const clift_model_info *info = clift_model_describe(model);
    printf("%-12scounts, profile\n%-12s%d", "heads", "tasks", info->tasks);
    if (info->tracks_per_task && info->counts_per_task)
        printf(" (each: tracks %d, counts %d)", info->tracks_per_task, info->counts_per_task);
    putchar('\n');
    for (int number = 0; info->tasks > 1 && number < info->tasks; number++) {
        const clift_task_info *task = clift_model_task(model, number);
        printf("%-12stask %d", "", number);
        if (task->name) {
            fputs(" (", stdout);
            clift_print_name(task->name, 0);
            putchar(')');
        }
        if (task->tracks == 1)
            printf(": track %d", task->first_track);
        else
            printf(": tracks %d to %d", task->first_track, task->first_track + task->tracks - 1);
        printf(", counts %d\n", task->counts);
    }
    if (clift_model_task(model, 0)->pseudocount)
        printf("%-12sexp(logcounts) - 1\n", "counts");
}

static void print_classes(const clift_model *model)
{
    enum { SHOWN = 8 };
    int count = 0;
    while (clift_model_class_name(model, count))
        count++;
    if (!count)
        return;
    printf("%-12s%d", "classes", count);
    for (int number = 0; number < count && number < SHOWN; number++) {
        fputs(number ? ", " : ": ", stdout);
        clift_print_name(clift_model_class_name(model, number), 0);
    }
    puts(count > SHOWN ? ", ..." : "");
}

static void print_model(const clift_model *model)
{
    const clift_model_info *info = clift_model_describe(model);
    for (int fold = 0; fold < info->fold_count; fold++) {
        printf("%-12s", fold ? "" : "model");
        clift_print_name(clift_model_describe_fold(model, fold)->name, 0);
        putchar('\n');
    }
    if (info->fold_count > 1)
        printf("%-12s%d; what follows is of the first\n", "folds", info->fold_count);
    printf("%-12s%s\n%-12s%s\n", "kind", info->kind_name, "format", info->format);
    if (info->kind == CLIFT_MODEL_SIMCLR)
        print_simclr(info);
    print_ports(model);
    if (info->profile_length > 0)
        print_tasks(model);
    print_classes(model);
    if (info->control_channels)
        printf("%-12s%d channels of %d bp\n", "controls", info->control_channels,
               info->control_length);
    print_cost(info);
    print_layers(info);
}

int clift_inspect_command(int argc, char **argv)
{
    clift_model_arguments arguments = {0};
    clift_model *model = NULL;
    clift_status status = CLIFT_OK;
    clift_error err;
    const clift_cli_option options[] = {
        {"model", "MODEL", .letter = 'm', .flags = OPTION_HIDDEN, .parse = clift_add_model_path,
         .context = &arguments},
        {0},
    };
    clift_command_line line = {
        "MODEL...",
        .summary =
            "Prints a model's kind, inputs, outputs, layers and cost, after the models in it if "
            "it is a folder or an archive.\vSeveral models are checked as the folds of one.",
        .take_argument = clift_add_model_path, .context = &arguments, .options_first = true};

    clift_add_options(&line, options);
    clift_add_loading_options(&line, &arguments, CLIFT_ANY_MODELS);
    clift_parse_command_line(&line, argc, argv);
    if (!arguments.path_count)
        clift_usage_error("name a model");
    for (size_t i = 0; !status && i < arguments.path_count; i++)
        status = print_members(arguments.paths[i], &err);
    if (!status && !(status = clift_load_given_model(&arguments, &model, &err))) {
        clift_progress progress;
        const clift_observer observer = clift_progress_start(&progress);
        print_model(model);
        fflush(stdout);
        clift_model_advise(model, &observer);
    }
    clift_model_free(model);
    return clift_exit_status(status, &err);
}
