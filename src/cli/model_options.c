/* The options that name a model and a device. */
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "cli/job_options.h"

enum { MOST_GPU_INDEX = 1023 };

#define ROLES "sequence=INPUT, profile=OUTPUT, counts=OUTPUT, tasks=N or no-profile"

static void parse_role(void *context, const char *text)
{
    clift_model_roles *roles = context;
    const char *equals = strchr(text, '='), *value = equals ? equals + 1 : "";

    if (clift_has_prefix(text, "sequence="))
        clift_set_once("--model-role sequence", &roles->sequence_input, value);
    else if (clift_has_prefix(text, "profile="))
        clift_set_once("--model-role profile", &roles->profile_output, value);
    else if (clift_has_prefix(text, "counts="))
        clift_set_once("--model-role counts", &roles->counts_output, value);
    else if (clift_has_prefix(text, "tasks="))
        roles->tasks = (int)clift_parse_integer("--model-role tasks", value, 1, INT_MAX);
    else if (strcmp(text, "no-profile") == 0)
        roles->no_profile = true;
    else
        clift_usage_error("--model-role takes " ROLES ", not \"%s\"", text);
}

void clift_add_loading_options(clift_command_line *line, clift_model_arguments *arguments,
                               clift_model_family family)
{
    clift_model_options *model = &arguments->model;
    const clift_cli_option keras[] = {
        {"model-json", "FILE",
         "The architecture of a weights-only file (default: the .json beside it)", .group = 1,
         .text = &model->json},
        {"member", "GLOB",
         "The models to take from a folder or an archive, as in '*bias_scaled*' (default: each "
         "fold's no-bias "
         "model)",
         .text = &model->member},
        {"input-length", "N",
         "The bases that a model without a fixed length takes (default: 2114 for PyTorch files)",
         .integer = &arguments->input_length, .least = 1, .most = CLIFT_MAX_INPUT_LENGTH},
        {"model-role", "ROLE", "Corrects what inspect shows: " ROLES ". May be repeated",
         .parse = parse_role, .context = &arguments->roles},
        {0},
    };
    const clift_cli_option simclr[] = {
        {"image-size", "S",
         "The size that a SimCLR network was trained at (default: from flags.json, else 32 with "
         "the CIFAR stem and 224 with the others)",
         .group = 1, .integer = &model->image_size, .least = 1, .most = CLIFT_MAX_IMAGE_SIZE},
        {"proj-selector", "N",
         "How many projection layers lie before a SimCLR classifier; -1 is all (default: from "
         "flags.json, else 0)",
         .integer = &model->proj_selector, .least = -INT_MAX, .most = INT_MAX,
         .given = &model->has_proj_selector},
        {0},
    };
    if (family != CLIFT_IMAGE_MODELS)
        clift_add_options(line, keras);
    if (family != CLIFT_DNA_MODELS)
        clift_add_options(line, simclr);
}

static void parse_device(void *device, const char *text)
{
    clift_check_device(text, MOST_GPU_INDEX);
    *(const char **)device = text;
}

void clift_add_model_path(void *context, const char *text)
{
    clift_model_arguments *arguments = context;
    if (arguments->path_count == CLIFT_MAX_FOLDS)
        clift_usage_error("--model takes at most %d paths, which are the folds of one model",
                          CLIFT_MAX_FOLDS);
    clift_set_once("--model", &arguments->paths[arguments->path_count++], text);
}

static void check_model(void *context)
{
    const clift_model_arguments *arguments = context;
    if (arguments->path_count && clift_names_models(arguments))
        clift_usage_error("%s has no name, but other models do; write NAME=PATH for each, with the "
                          "same name for folds",
                          arguments->paths[0]);
    if (!arguments->path_count && !arguments->optional && !clift_names_models(arguments))
        clift_usage_error("name a model with -m");
}

void clift_add_model_options(clift_command_line *line, clift_model_arguments *arguments,
                             clift_model_family family)
{
    static const char *const HELP[] = {
        [CLIFT_DNA_MODELS] =
            ("A Keras, PyTorch or ONNX file, a SavedModel, or a folder or archive of them. Several "
             "are folds, whose results are averaged. With NAME=MODEL, each name gets its own "
             "results, in DIR/NAME"),
        [CLIFT_IMAGE_MODELS] = "A SimCLR model folder, or one checkpoint in it",
        [CLIFT_ANY_MODELS] =
            "A Keras, PyTorch or ONNX file, a SavedModel, a folder or archive of them, "
            "or a SimCLR checkpoint",
    };
    clift_device_options *device = &arguments->device;
    const clift_cli_option options[] = {
        {.help = "Model:", .group = 1},
        {"model", family == CLIFT_IMAGE_MODELS ? "CHECKPOINT" : "MODEL", HELP[family], 'm',
         .parse = family == CLIFT_DNA_MODELS ? clift_add_named_model : clift_add_model_path,
         .context = arguments, .takes_several = family != CLIFT_IMAGE_MODELS},
        {.check = check_model, .context = arguments},
        {.help = "Device:", .group = 9},
        {"device", "auto|cpu|cuda[:N]", "Where to compute (default: auto)", .parse = parse_device,
         .context = &device->name},
        {"threads", "N", "CPU threads (default: every core that the process may use)",
         .integer = &device->threads, .least = 1, .most = CLIFT_MOST_THREADS},
        {"precision", "exact|fast", "Of the arithmetic (default: exact, which is float32 accuracy)",
         .choice = &device->precision},
        {0},
    };
    const clift_cli_option table[] = {
        {"models", "FILE",
         "A table of named models, with the columns name and model, and optionally peaks, control "
         "and input_data",
         .group = 1, .text = &arguments->study.table},
        {0},
    };
    clift_add_options(line, options);
    if (family == CLIFT_DNA_MODELS)
        clift_add_options(line, table);
    clift_add_loading_options(line, arguments, family);
}

clift_load_options clift_load_options_of(const clift_model_arguments *arguments)
{
    return (clift_load_options){sizeof(clift_load_options), arguments->model,
                                arguments->input_length, arguments->input_shapes};
}

clift_status clift_load_given_model(const clift_model_arguments *arguments, clift_model **out,
                                    clift_error *err)
{
    clift_model_roles roles = arguments->roles;
    const clift_load_options options = clift_load_options_of(arguments);
    clift_status status =
        clift_model_open(arguments->paths, arguments->path_count, &options, out, err);

    roles.size = sizeof roles;
    if (!status && (status = clift_model_set_roles(*out, &roles, err))) {
        clift_model_free(*out);
        *out = NULL;
    }
    return status;
}
