#include "engine/engine.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/sized_options.h"
#include "engine/arrays.h"
#include "engine/batch.h"
#include "engine/standard_errors.h"
#include "graph/logits.h"
#include "model/bpnet.h"
#include "model/joined_heads.h"

enum { DEFAULT_WINDOW = 400 };

/* Outputs of up to this many values, or this many for each head, are cheap to keep whole. */
enum { FEW_VALUES = 8192, FEW_VALUES_PER_HEAD = 4 };

clift_status clift_choose_window(const clift_model *model, int width, clift_span *window,
                                 clift_error *err)
{
    const int length = model->info.sequence_length;
    const clift_status status = clift_model_check_dna(model, err);

    if (status)
        return status;
    width = width ? width : CLIFT_MIN(DEFAULT_WINDOW, length);
    if (width < 1 || width > length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s reads %d bases, so `window` must be 1 to %d, not %d",
                          model->info.path, length, length, width);
    *window = (clift_span){length / 2 - width / 2, length / 2 - width / 2 + width};
    return CLIFT_OK;
}

static clift_status choose_positions(clift_engine *engine, const clift_engine_options *options,
                                     clift_error *err)
{
    const int length = engine->model->info.sequence_length, shift = options->window_shift;
    clift_span central;
    const clift_status status = clift_choose_window(engine->model, options->window, &central, err);

    if (status)
        return status;
    if (shift < -central.begin || shift > length - central.end)
        return clift_fail(err, CLIFT_EINVAL,
                          "the window would leave the %d bases of the input; `window_shift` must "
                          "be %d to %d, not %d",
                          length, -central.begin, length - central.end, shift);
    engine->positions = (clift_span){central.begin + shift, central.end + shift};
    return CLIFT_OK;
}

/* Sets engine->fell_back if any fold needs a whole pass for each mutation. */
static clift_status check_locality(clift_engine *engine, clift_error *err)
{
    const clift_model *model = engine->model;
    clift_status status = CLIFT_OK;
    bool is_local = true;
    for (int fold = 0; !status && is_local && fold < model->info.fold_count; fold++)
        status = clift_check_locality(&model->folds[fold]->network.graph, model->sequence_input,
                                      &is_local, err);
    engine->fell_back = !is_local;
    return status;
}

static clift_status choose_mutations(clift_engine *engine, const clift_engine_setup *setup,
                                     clift_error *err)
{
    if (setup->edits) {
        engine->positions = setup->positions;
        engine->edit_width = clift_engine_scored_length(engine);
        engine->references = setup->edits;
        return clift_model_check_dna(engine->model, err);
    }
    const clift_status status = choose_positions(engine, &setup->options, err);
    engine->references = CLIFT_ACGT * clift_engine_scored_length(engine);
    return status;
}

static clift_status choose_method(clift_engine *engine, const clift_engine_setup *setup,
                                  clift_error *err)
{
    const clift_engine_options *options = &setup->options;
    const clift_model *model = engine->model;
    clift_status status;

    if ((unsigned)options->shap_rule > CLIFT_SHAP_RULE_CHERIMOYA)
        return clift_fail(err, CLIFT_EINVAL, "there is no `shap_rule` %d", options->shap_rule);
    engine->is_run = options->method == CLIFT_METHOD_RUN;
    engine->method = engine->is_run ? CLIFT_METHOD_PREDICT : options->method;
    const bool takes_floats = engine->is_run || engine->method == CLIFT_METHOD_GRADIENT;
    engine->sequence_input = takes_floats ? CLIFT_NO_PORT : model->sequence_input;
    engine->each_fold = options->each_fold;
    switch (options->method) {
    case CLIFT_METHOD_RUN:
        return CLIFT_OK;
    case CLIFT_METHOD_GRADIENT:
        return clift_model_check_dna(model, err);
    case CLIFT_METHOD_PREDICT:
        if (!clift_span_empty(setup->positions) && (status = check_locality(engine, err)))
            return status;
        engine->positions = engine->fell_back ? (clift_span){0} : setup->positions;
        engine->references = !clift_span_empty(engine->positions);
        return model->info.image_size ? CLIFT_OK : clift_model_check_dna(model, err);
    case CLIFT_METHOD_DEEPSHAP:
        engine->references = options->shuffles;
        engine->seed = options->seed;
        engine->shap_rule = clift_choose_shap_rule(model, options->shap_rule);
        if (options->standard_errors)
            engine->round_references = CLIFT_MIN(options->shuffles, CLIFT_ROUND_REFERENCES);
        if (options->shuffles < 1 + options->standard_errors)
            return clift_fail(err, CLIFT_EINVAL, "at least %s needed",
                              options->standard_errors ? "two shuffles are" : "one shuffle is");
        return clift_model_check_dna(model, err);
    case CLIFT_METHOD_MUTAGENESIS:
        status = choose_mutations(engine, setup, err);
        if (!status && !options->full)
            status = check_locality(engine, err);
        engine->full = options->full || engine->fell_back;
        return status;
    }
    return clift_fail(err, CLIFT_EINVAL, "there is no method %d", options->method);
}

static clift_status choose_outputs(clift_engine *engine, const char *const *names, clift_error *err)
{
    clift_status status = CLIFT_OK;
    const bool hides_joined = engine->is_run && clift_has_joined_heads(engine->model);
    for (int output = 0; output < engine->model->info.output_count - 2 * hides_joined; output++)
        engine->wanted[output] = !names;
    for (int output; !status && names && *names; names++)
        if (!(status = clift_model_find_output(engine->model, *names, &output, err)))
            engine->wanted[output] = true;
    if (!status && engine->method == CLIFT_METHOD_PREDICT &&
        !memchr(engine->wanted, true, engine->model->info.output_count))
        return clift_fail(err, CLIFT_EINVAL, "there is nothing to predict; name an output");
    return status;
}

static clift_derivation *derivation_of(const clift_engine *engine)
{
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        return clift_derive_deepshap;
    if (engine->method == CLIFT_METHOD_GRADIENT)
        return clift_derive_gradient;
    if (engine->method == CLIFT_METHOD_MUTAGENESIS && !engine->by_outputs)
        return engine->full ? clift_derive_prediction : clift_derive_mutagenesis;
    return engine->references ? clift_derive_output_changes : clift_derive_prediction;
}

/* Each group of heads would repeat the mutations' passes through the whole network. */
static bool is_cheaper_by_outputs(const clift_engine *engine, const clift_heads *heads)
{
    const clift_model_info *info = &engine->model->info;
    bool suits = engine->method == CLIFT_METHOD_MUTAGENESIS && !engine->full &&
                 heads->count > CLIFT_MAX_TARGET_GROUP && !heads->weighted;
    size_t values = 0;

    for (int head = 0; head < heads->count; head++)
        suits &= heads->targets[head].kind == CLIFT_TARGET_SUM;
    for (int output = 0; output < info->output_count; output++)
        values += info->outputs[output].size;
    return suits && values <= CLIFT_MAX(FEW_VALUES, (size_t)FEW_VALUES_PER_HEAD * heads->count);
}

static clift_status check_logits(const clift_engine *engine, const clift_heads *heads,
                                 clift_error *err)
{
    const clift_model_info *info = &engine->model->info;
    int example = heads->count ? heads->targets->output : 0;
    bool found = false;

    for (int head = 0; head < heads->count; head++)
        found |= engine->gives_logits[heads->targets[head].output];
    for (int output = 0; !heads->count && output < info->output_count; output++)
        if (engine->wanted[output])
            found |= engine->gives_logits[example = output];
    if (found)
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "`logits` takes what goes into a final sigmoid, softmax or softplus, but the "
                      "output %s does not end in one; leave the option out",
                      info->outputs[example].name);
}

static clift_status derive_from_logits(const clift_engine *engine, const clift_model *model,
                                       const clift_request *request, clift_fold *fold,
                                       clift_error *err)
{
    clift_graph network;
    clift_status status =
        clift_network_of_logits(&model->network.graph, &network, engine->gives_logits, err);

    if (!status && !(status = check_logits(engine, &fold->heads, err)))
        status = derivation_of(engine)(&network, request, &fold->program, err);
    clift_graph_release(&network);
    return status;
}

static clift_status derive_program(clift_engine *engine, const clift_engine_setup *setup,
                                   const clift_model *model, clift_fold *fold, clift_error *err)
{
    clift_status status;
    if (engine->method != CLIFT_METHOD_PREDICT &&
        (status = clift_heads_choose(model, &setup->options, &fold->heads, err)))
        return status;
    engine->group_size = clift_target_group_size(fold->heads.count, setup->largest_group);
    engine->groups = engine->group_size ? CLIFT_CEIL_DIV(fold->heads.count, engine->group_size) : 1;
    engine->by_outputs = is_cheaper_by_outputs(engine, &fold->heads);
    const bool runs_targets = clift_engine_runs_targets(engine);
    const int sequence_input = engine->is_run ? CLIFT_NO_PORT : model->sequence_input;
    const clift_request request = {.sequence_input = sequence_input,
                                   .outputs = runs_targets ? engine->wanted : NULL,
                                   .targets = fold->heads.targets,
                                   .target_count = runs_targets ? fold->heads.count : 0,
                                   .largest_group = setup->largest_group,
                                   .references = engine->references,
                                   .each_reference = engine->round_references > 0,
                                   .share_inputs = clift_engine_shares_inputs(engine),
                                   .profile_rule = engine->shap_rule,
                                   .positions = engine->positions,
                                   .mutation_width = engine->edit_width};
    if (engine->gives_logits)
        return derive_from_logits(engine, model, &request, fold, err);
    return derivation_of(engine)(&model->network.graph, &request, &fold->program, err);
}

/* The folds share each batch, so the first one's size is asked of the others. */
static clift_status open_fold(clift_engine *engine, clift_device *device,
                              const clift_engine_setup *setup, int number, clift_error *err)
{
    clift_fold *fold = &engine->folds[number];
    clift_status status = derive_program(engine, setup, engine->model->folds[number], fold, err);

    if (status)
        return status;
    if ((engine->scalar_threads = setup->scalar_threads)) {
        engine->workers = engine->batch_size = 1;
        return CLIFT_OK;
    }
    const int references = engine->round_references ? engine->round_references : engine->references;
    const clift_schedule first =
        number ? clift_executor_schedule(engine->folds->executor) : (clift_schedule){0};
    const clift_workload workload = {.samples = CLIFT_MAX(setup->options.samples, 1),
                                     .references = engine->full ? 0 : references,
                                     .batch = number ? engine->batch_size : setup->batch_size,
                                     .others = engine->fold_count - 1 - number,
                                     .host_bytes = clift_batch_sample_bytes(engine),
                                     .copies = engine->full ? references : 0,
                                     .first = number ? &first : NULL};
    if ((status = clift_executor_open(device, &fold->program, workload, &fold->executor, err)))
        return status;
    const clift_schedule schedule = clift_executor_schedule(fold->executor);
    engine->workers = CLIFT_MIN(engine->workers, schedule.workers);
    engine->batch_size = CLIFT_MIN(engine->batch_size, schedule.batch.samples);
    return CLIFT_OK;
}

static clift_status start(clift_engine *engine, clift_device *device,
                          const clift_engine_setup *setup, clift_error *err)
{
    const clift_model *model = engine->model;
    clift_status status;

    engine->wanted = clift_allocate(&engine->memory, model->info.output_count, sizeof(bool));
    engine->folds = clift_allocate(&engine->memory, model->info.fold_count, sizeof(clift_fold));
    engine->limits =
        clift_allocate(&engine->memory, model->info.input_count, sizeof *engine->limits);
    if (setup->options.logits)
        engine->gives_logits =
            clift_allocate(&engine->memory, model->info.output_count, sizeof(bool));
    if (engine->memory.failed)
        return clift_out_of_memory(err);
    for (int input = 0; input < model->info.input_count; input++)
        engine->limits[input] = clift_input_limits(model, input, &engine->memory);
    engine->precision = device->precision;
    engine->fold_count = model->info.fold_count;
    engine->heads = &engine->folds->heads;
    engine->workers = engine->batch_size = INT_MAX;
    if ((status = choose_method(engine, setup, err)) ||
        (status = choose_outputs(engine, setup->options.outputs, err)))
        return status;
    for (int fold = 0; fold < engine->fold_count; fold++)
        if ((status = open_fold(engine, device, setup, fold, err)))
            return clift_wrap(err, status, "%s", model->folds[fold]->info.path);

    engine->batches = clift_allocate(&engine->memory, engine->workers, sizeof(clift_batch));
    for (int worker = 0; !engine->memory.failed && worker < engine->workers; worker++)
        clift_batch_allocate(engine, worker);
    clift_engine_list_ports(engine);
    return engine->memory.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

/* The backward pass holds multipliers for each head of a group. They may exceed the memory, or the
 * size of a tensor, which the program's graph reports. Deriving a large program takes seconds, so
 * groups shrink by quarters. */
static bool may_fit_smaller_groups(const clift_engine *engine, clift_status status)
{
    return engine->group_size > 1 && clift_engine_runs_targets(engine) &&
           (status == CLIFT_ENOMEM || engine->folds->program.status);
}

clift_status clift_engine_start(const clift_model *model, clift_device *device,
                                clift_engine_setup setup, clift_engine **out, clift_error *err)
{
    if (!(*out = calloc(1, sizeof **out)))
        return clift_out_of_memory(err);
    (*out)->model = model;
    const clift_status status = start(*out, device, &setup, err);
    if (!status && setup.largest_group)
        clift_log(&device->observer, CLIFT_NOTE,
                  "to fit in memory, the heads run %d at a time, which is slower",
                  (*out)->group_size);
    if (!status)
        return CLIFT_OK;
    setup.largest_group =
        may_fit_smaller_groups(*out, status) ? CLIFT_CEIL_DIV((*out)->group_size, 4) : 0;
    clift_engine_close(*out);
    *out = NULL;
    return setup.largest_group ? clift_engine_start(model, device, setup, out, err) : status;
}

clift_status clift_engine_create(const clift_model *model, clift_device *device,
                                 const clift_engine_options *options, clift_engine **out,
                                 clift_error *err)
{
    clift_engine_setup setup = {0};
    const clift_status status =
        clift_copy_sized_options(&setup.options, sizeof setup.options, options, err);
    *out = NULL;
    return status ? status : clift_engine_start(model, device, setup, out, err);
}

void clift_engine_close(clift_engine *engine)
{
    if (!engine)
        return;
    for (int fold = 0; fold < engine->fold_count; fold++) {
        clift_executor_close(engine->folds[fold].executor);
        clift_graph_release(&engine->folds[fold].program);
        clift_heads_release(&engine->folds[fold].heads);
    }
    clift_allocations_release(&engine->memory);
    free(engine);
}

size_t clift_engine_batch_rows(const clift_engine *engine)
{
    const clift_executor *executor = engine->folds->executor;
    const int queues = executor ? clift_executor_schedule(executor).queues : 1;
    return (size_t)CLIFT_MIN(engine->workers, queues) * engine->batch_size;
}

int clift_engine_head_count(const clift_engine *engine)
{
    return engine->heads->count;
}

const char *clift_engine_head_name(const clift_engine *engine, int head)
{
    return engine->heads->names[head];
}
