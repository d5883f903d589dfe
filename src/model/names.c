#include "model/names.h"

#include <fnmatch.h>
#include <string.h>

#include "base/paths.h"
#include "base/safe_name.h"
#include "clift/ports.h"
#include "import/archive/choice.h"
#include "import/archive/name_words.h"

static bool has_classes(const clift_model *model, int output)
{
    return model->network.graph.outputs[output].shape.channels == model->network.class_count;
}

const char *clift_track_class(const clift_model *model, int output, int track)
{
    return has_classes(model, output) ? model->network.class_names[track] : NULL;
}

const char *clift_class_name(const clift_model *model, int output, int index)
{
    return model->info.outputs[output].size == (size_t)model->network.class_count
               ? clift_track_class(model, output, index)
               : NULL;
}

int clift_first_output_with_classes(const clift_model *model)
{
    for (int output = 0; output < model->info.output_count; output++)
        if (has_classes(model, output))
            return output;
    return CLIFT_NO_PORT;
}

static clift_name_buffer name_by_class(const clift_model *model, int output, int track)
{
    const char *name = clift_track_class(model, output, track);
    return output == clift_first_output_with_classes(model)
               ? clift_named("%s", name)
               : clift_named("%.200s:%s", model->info.outputs[output].name, name);
}

clift_name_buffer clift_value_name(const clift_model *model, int output, int index)
{
    const clift_tensor_info *tensor = &model->info.outputs[output];
    if (clift_class_name(model, output, index))
        return name_by_class(model, output, index);
    return clift_named(tensor->size == 1 ? "%s" : "%.480s:%d", tensor->name, index);
}

clift_name_buffer clift_track_sum_name(const clift_model *model, int output, int track)
{
    const int tracks = clift_model_output_tracks(model, output);
    if (has_classes(model, output) && tracks == model->network.class_count)
        return name_by_class(model, output, track);
    const bool is_only = tracks == 1;
    return clift_named(is_only ? "%.480s:sum" : "%.480s:sum:%d", model->info.outputs[output].name,
                       track);
}

const char **clift_safe_output_names(const clift_model_info *info, clift_allocations *memory)
{
    const char **names = clift_allocate(memory, info->output_count, sizeof *names);
    if (!names)
        return NULL;
    for (int output = 0; output < info->output_count; output++)
        names[output] = info->outputs[output].name;
    clift_make_names_safe(names, info->output_count, memory);
    return memory->failed ? NULL : names;
}

const char *clift_model_class_name(const clift_model *model, int number)
{
    const clift_network *network = &model->network;
    return number >= 0 && number < network->class_count ? network->class_names[number] : NULL;
}

/* An archive's own name says little once its members are numbered: it may hold half the folds. */
static const char *telling_name(const clift_model_info *info)
{
    return info->member && clift_fold_number(info->member) != CLIFT_NO_FOLD ? info->member
                                                                            : info->name;
}

bool clift_are_named_apart(const clift_model_info *a, const clift_model_info *b)
{
    const bool numbered =
        clift_fold_number(a->name) != CLIFT_NO_FOLD && clift_fold_number(b->name) != CLIFT_NO_FOLD;
    if (clift_are_of_different_experiments(a->name, b->name))
        return true;
    if (numbered && !a->member != !b->member)
        return false;
    return !clift_have_same_words(telling_name(a), telling_name(b));
}

static bool has_layer(const clift_model_info *info, const char *name)
{
    for (int i = 0; i < info->layer_count; i++)
        if (strcmp(info->layers[i].result.name, name) == 0)
            return true;
    return false;
}

/* Without its folders, which are often named after the bias model that a run used. */
static clift_path own_words(const clift_model_info *info)
{
    const char *name = info->member ? info->member : info->path;
    const char *file = strcmp(basename(name), "saved_model.pb") == 0 ? basename(name) : "";
    return clift_words_of(basename(clift_folder_path(name, strlen(name) - strlen(file)).text));
}

bool clift_seems_bias_model(const clift_model_info *info)
{
    const clift_path words = own_words(info);
    if (info->kind != CLIFT_MODEL_CHROMBPNET ||
        !fnmatch(
            "*@( @(no|non|o|wo|without|minus|un|de)?( )bias|bias?( )@(corr|free|factor|remov))*",
            words.text, FNM_EXTMATCH))
        return false;
    /* ChromBPNet gives a bias model four dilated layers, and starts the other's names wo_bias. */
    return !fnmatch("* bias?(model|scaled) *", words.text, FNM_EXTMATCH) ||
           (has_layer(info, "bpnet_4conv") && !has_layer(info, "bpnet_5conv"));
}
