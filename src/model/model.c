#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/sized_options.h"
#include "base/text.h"
#include "model/file_order.h"

bool clift_is_onnx(const clift_model *model)
{
    return strcmp(model->network.format, "ONNX") == 0;
}

static clift_status describe(clift_model *model, const clift_model_source *source, int number,
                             clift_error *err)
{
    const char *path = source->path, *member = clift_model_source_member(source, number);
    const char *separator = !source->members.is_folder      ? ":"
                            : path[strlen(path) - 1] == '/' ? ""
                                                            : "/";
    const clift_network *network = &model->network;
    const int inputs = network->graph.input_count, outputs = network->graph.output_count;

    clift_allocations *memory = &model->memory;
    const char *own_path = clift_allocate_text(memory, "%s", path);
    const char *name =
        member ? clift_allocate_text(memory, "%s%s%s", path, separator, member) : own_path;
    clift_layer_info *layers = clift_allocate(memory, network->layer_count, sizeof *layers);

    model->tensors = clift_allocate(memory, inputs + outputs, sizeof *model->tensors);
    if (memory->failed)
        return clift_out_of_memory(err);
    model->info = (clift_model_info){.path = own_path,
                                     .name = name,
                                     .member = member ? name + strlen(name) - strlen(member) : NULL,
                                     .fold_count = 1,
                                     .format = network->format,
                                     .inputs = model->tensors,
                                     .outputs = model->tensors + inputs,
                                     .layers = layers,
                                     .input_count = inputs,
                                     .output_count = outputs,
                                     .layer_count = network->layer_count};

    for (int i = 0; i < inputs + outputs; i++)
        model->tensors[i] = clift_describe_port(i < inputs ? clift_input_port(model, i)
                                                           : clift_output_port(model, i - inputs));
    for (int i = 0; i < network->layer_count; i++) {
        const clift_network_layer *layer = &network->layers[i];
        const clift_port result = {layer->name, .shape = layer->shape, .rank = layer->rank};
        layers[i] = (clift_layer_info){clift_describe_port(&result), layer->class_name,
                                       layer->parameters, layer->flops};
        model->info.parameters += layer->parameters;
    }
    model->info.flops = clift_graph_flops(&network->graph);
    return CLIFT_OK;
}

static void free_fold(clift_model *fold)
{
    clift_network_release(&fold->network);
    clift_allocations_release(&fold->memory);
    free(fold);
}

static clift_status check_length(const clift_model *fold, int asked, clift_error *err)
{
    const clift_model_info *info = &fold->info;
    if (!asked || fold->network.input_length || asked == info->sequence_length)
        return CLIFT_OK;
    if (!info->sequence_length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no input of one-hot DNA, so `input_length` does not apply",
                          info->name);
    return clift_fail(err, CLIFT_EINVAL,
                      "%s has a fixed length of %d bases, but `input_length` is %d; leave that out",
                      info->name, info->sequence_length, asked);
}

static clift_status load_fold(clift_model_source *source, int number, clift_model *fold,
                              clift_error *err)
{
    const clift_network *network = &fold->network;
    clift_status status;
    if ((status = clift_model_source_import(source, number, &fold->network, err)) ||
        (status = describe(fold, source, number, err)) ||
        (status = clift_model_assign_roles(fold, &(clift_model_roles){0}, err)) ||
        (!source->options.input_shapes &&
         (status = check_length(fold, source->options.input_length, err))))
        return status;
    return clift_digest_files(network->files, network->file_count, &fold->digest, err);
}

/* Heads are chosen by name in each fold, so all take the first one's names. */
static clift_status join_fold(clift_model *model, clift_model *fold, clift_error *err)
{
    for (int i = 0; i < model->info.fold_count; i++) {
        const clift_status status = clift_model_check_folds(model->folds[i], fold, err);
        if (status)
            return clift_wrap(err, status, "%s and %s cannot be folds of one model",
                              model->folds[i]->info.name, fold->info.name);
    }
    for (int i = 0; i < model->info.input_count + model->info.output_count; i++)
        fold->tensors[i].name = model->tensors[i].name;
    model->folds[model->info.fold_count++] = fold;
    return CLIFT_OK;
}

static clift_status add_fold(clift_model_source *source, int number, clift_model **model,
                             clift_error *err)
{
    if (*model && (*model)->info.fold_count == CLIFT_MAX_FOLDS)
        return clift_fail(err, CLIFT_EINVAL, "there are over %d folds", CLIFT_MAX_FOLDS);
    clift_model *fold = calloc(1, sizeof *fold);
    if (!fold)
        return clift_out_of_memory(err);
    fold->folds[0] = fold;
    clift_status status = load_fold(source, number, fold, err);
    if (!status && *model)
        status = join_fold(*model, fold, err);
    if (status)
        free_fold(fold);
    else if (!*model)
        *model = fold;
    return status;
}

static clift_status add_source(const char *path, const clift_load_options *options,
                               clift_model **model, clift_error *err)
{
    clift_model_source source;
    clift_status status = clift_model_source_open(path, options, &source, err);
    for (int i = 0; !status && i < source.count; i++)
        status = add_fold(&source, i, model, err);
    clift_model_source_close(&source);
    return status;
}

static bool has_members(const clift_model *model)
{
    for (int fold = 0; model && fold < model->info.fold_count; fold++)
        if (model->folds[fold]->info.member)
            return true;
    return false;
}

static clift_status read_options(const clift_load_options *given, clift_load_options *options,
                                 clift_error *err)
{
    const clift_status status =
        given ? clift_copy_sized_options(options, sizeof *options, given, err) : CLIFT_OK;
    if (!status && (options->input_length < 0 || options->input_length > CLIFT_MAX_INPUT_LENGTH))
        return clift_fail(err, CLIFT_EINVAL, "`input_length` must be from 1 to %d, not %d",
                          CLIFT_MAX_INPUT_LENGTH, options->input_length);
    return status;
}

clift_status clift_model_open(const char *const *paths, size_t count,
                              const clift_load_options *options, clift_model **out,
                              clift_error *err)
{
    clift_load_options load = {0};
    clift_status status = count ? read_options(options, &load, err)
                                : clift_fail(err, CLIFT_EINVAL, "no model is named");
    *out = NULL;
    for (size_t i = 0; !status && i < count; i++)
        status = add_source(paths[i], &load, out, err);
    if (!status && load.model.member && !has_members(*out))
        status = clift_fail(err, CLIFT_EINVAL,
                            "`member` chooses among the models in an archive or a folder, but %s "
                            "is one model, and is not an archive",
                            paths[0]);
    if (status) {
        clift_model_free(*out);
        *out = NULL;
    }
    return status;
}

clift_status clift_model_load_folds(const char *const *paths, size_t count,
                                    const clift_model_options *options, clift_model **out,
                                    clift_error *err)
{
    clift_load_options load = {.size = sizeof load};
    if (options)
        load.model = *options;
    return clift_model_open(paths, count, &load, out, err);
}

clift_status clift_model_load(const char *path, const clift_model_options *options,
                              clift_model **out, clift_error *err)
{
    return clift_model_load_folds(&path, 1, options, out, err);
}

clift_status clift_archive_list(const char *path, clift_member_visitor *visit, void *context,
                                clift_error *err)
{
    clift_unpacked archive = {0};
    const clift_status status = clift_list_members(path, &archive, err);
    for (int i = 0; !status && i < archive.count; i++) {
        const clift_packed_model *model = &archive.models[i];
        if (*model->name)
            visit(context, &(clift_archive_member){model->name, model->format, model->size,
                                                   clift_fold_number(model->name)});
    }
    clift_unpacked_release(&archive);
    return status;
}

void clift_model_free(clift_model *model)
{
    for (int fold = model ? model->info.fold_count : 0; fold--;)
        free_fold((clift_model *)model->folds[fold]);
}

const clift_model_info *clift_model_describe(const clift_model *model)
{
    return &model->info;
}

const clift_model_info *clift_model_describe_fold(const clift_model *model, int fold)
{
    return &model->folds[fold]->info;
}

const char *clift_model_digest(const clift_model *model, int fold)
{
    return model->folds[fold]->digest.hex;
}
