#include "engine/batch.h"

#include <math.h>
#include <string.h>

#include "engine/fold_means.h"
#include "engine/mutations.h"
#include "engine/standard_errors.h"
#include "engine/unshuffled.h"
#include "genome/shuffle.h"
#include "graph/evaluate.h"

static bool is_by_target(clift_port_role role)
{
    return role != CLIFT_PORT_NETWORK && role != CLIFT_PORT_OUTPUT_CHANGE;
}

static bool is_mean(clift_port_role role)
{
    return role == CLIFT_PORT_SCORES || role == CLIFT_PORT_EXPECTED_SUM;
}

/* For one sample and one group. */
static size_t port_bytes(const clift_engine *engine, const clift_port *port)
{
    const bool by_round =
        port->role == CLIFT_PORT_REFERENCE_SCORES || port->role == CLIFT_PORT_REFERENCE_SUM;
    const int references = by_round ? engine->round_references : engine->references;
    const size_t copies = port->stage == CLIFT_STAGE_REFERENCE ? references : 1;
    return copies * clift_tensor_bytes(port->shape, port->type);
}

static size_t output_bytes(const clift_engine *engine, const clift_port *port)
{
    return port_bytes(engine, port) * (is_by_target(port->role) ? engine->groups : 1);
}

static size_t moment_bytes(const clift_engine *engine)
{
    const size_t cells = (size_t)engine->heads->count * engine->model->info.sequence_length;
    return engine->round_references ? cells * sizeof(clift_moments) : 0;
}

static size_t weight_bytes(const clift_engine *engine)
{
    return engine->heads->weighted * engine->heads->weight_count * sizeof(float);
}

/* Of one fold, where the host works them out. */
static size_t target_change_bytes(const clift_engine *engine)
{
    const size_t slots = (size_t)engine->groups * engine->group_size;
    return clift_engine_runs_targets(engine) ? 0 : slots * engine->references * sizeof(float);
}

size_t clift_batch_sample_bytes(const clift_engine *engine)
{
    const clift_graph *program = &engine->folds->program;
    size_t bytes = moment_bytes(engine) + weight_bytes(engine) +
                   target_change_bytes(engine) * engine->fold_count;
    for (int i = 0; i < program->input_count; i++)
        bytes += port_bytes(engine, &program->inputs[i]);
    for (int i = 0; i < program->output_count; i++)
        bytes += output_bytes(engine, &program->outputs[i]) * engine->fold_count;
    return bytes;
}

/* The folds share their inputs, except the targets' weights: each fold may be pruned differently.
 */
static void *input_buffer(clift_engine *engine, const clift_batch *batch, const clift_port *port)
{
    switch (port->role) {
    case CLIFT_PORT_NETWORK:
        return batch->inputs[port->index];
    case CLIFT_PORT_REFERENCES:
        return batch->references;
    case CLIFT_PORT_POSITION:
        return batch->positions;
    case CLIFT_PORT_SUBSTITUTION:
        return batch->substitutions;
    default:
        return clift_allocate(&engine->memory, engine->batch_size, port_bytes(engine, port));
    }
}

static void allocate_fold(clift_engine *engine, const clift_batch *batch, int number)
{
    const clift_graph *program = &engine->folds[number].program;
    clift_allocations *memory = &engine->memory;
    clift_fold_buffers *fold = &batch->folds[number];

    fold->inputs = clift_allocate(memory, program->input_count, sizeof *fold->inputs);
    fold->outputs = clift_allocate(memory, program->output_count, sizeof *fold->outputs);
    for (int i = 0; !memory->failed && i < program->input_count; i++)
        fold->inputs[i] = input_buffer(engine, batch, &program->inputs[i]);
    for (int i = 0; !memory->failed && i < program->output_count; i++) {
        fold->outputs[i] =
            clift_allocate(memory, engine->batch_size, output_bytes(engine, &program->outputs[i]));
        if (program->outputs[i].role == CLIFT_PORT_TARGET_CHANGE)
            fold->target_changes = fold->outputs[i];
    }
    if (!clift_engine_runs_targets(engine))
        fold->target_changes =
            clift_allocate(memory, engine->batch_size, target_change_bytes(engine));
}

void clift_batch_allocate(clift_engine *engine, int worker)
{
    const clift_model_info *info = &engine->model->info;
    const clift_graph *program = &engine->folds->program;
    const size_t references = (size_t)engine->batch_size * engine->references;
    clift_allocations *memory = &engine->memory;
    clift_batch *batch = &engine->batches[worker];
    size_t widest = (size_t)info->sequence_length * CLIFT_ACGT;

    for (int output = 0; output < info->output_count; output++)
        widest = CLIFT_MAX(widest, engine->wanted[output] ? info->outputs[output].size : 0);
    *batch = (clift_batch){.engine = engine, .worker = worker};
    batch->inputs = clift_allocate(memory, info->input_count, sizeof *batch->inputs);
    batch->folds = clift_allocate(memory, engine->fold_count, sizeof *batch->folds);
    batch->group_outputs = clift_allocate(memory, program->output_count, sizeof(float *));
    batch->fold_scratch = clift_allocate(memory, widest * engine->fold_count, sizeof(float));
    batch->shuffle_scratch = clift_allocate(memory, info->sequence_length + 1, 1);
    batch->weights = clift_allocate(memory, engine->batch_size, weight_bytes(engine));
    if (engine->method == CLIFT_METHOD_DEEPSHAP) {
        batch->references = clift_allocate(memory, references, info->sequence_length);
        batch->moments = clift_allocate(memory, engine->batch_size, moment_bytes(engine));
    } else {
        batch->positions = clift_allocate(memory, references, sizeof(float));
        batch->substitutions = clift_allocate(
            memory, references * clift_engine_mutation_width(engine), CLIFT_ACGT * sizeof(float));
    }
    for (int i = 0; !memory->failed && i < info->input_count; i++)
        batch->inputs[i] =
            clift_allocate(memory, engine->batch_size, port_bytes(engine, &program->inputs[i]));
    for (int fold = 0; !memory->failed && fold < engine->fold_count; fold++)
        allocate_fold(engine, batch, fold);
    if (!memory->failed && engine->sequence_input != CLIFT_NO_PORT)
        batch->bases = batch->inputs[engine->sequence_input];
}

void clift_batch_shuffle(clift_batch *batch)
{
    const clift_engine *engine = batch->engine;
    const size_t length = engine->model->info.sequence_length;
    for (int sample = 0; sample < batch->count; sample++) {
        clift_shuffle(batch->bases + sample * length, length, engine->seed, engine->references,
                      batch->references + sample * length, batch->count * length,
                      batch->shuffle_scratch);
        batch->unshuffled += clift_batch_is_unshuffled(batch, sample);
    }
}

const float *clift_batch_head_weights(const clift_batch *batch, int sample, int head)
{
    const clift_heads *heads = batch->engine->heads;
    const int number = head - (heads->count - heads->weighted);
    const size_t cells = heads->weight_count;
    return number < 0 ? NULL : batch->weights + ((size_t)sample * heads->weighted + number) * cells;
}

static void load_target_weights(const clift_batch *batch, int fold, int input, int group)
{
    const clift_heads *heads = &batch->engine->folds[fold].heads;
    const clift_port *port = &batch->engine->folds[fold].program.inputs[input];
    const int first = group * batch->engine->group_size;
    const int end = CLIFT_MIN(first + batch->engine->group_size, heads->count);
    const size_t cells = clift_cells(port->shape);
    float *weights = batch->folds[fold].inputs[input];

    memset(weights, 0, batch->count * cells * sizeof *weights);
    for (int sample = 0; sample < batch->count; sample++)
        for (int head = first; head < end; head++)
            clift_write_target_weights(port, &heads->targets[head], head - first,
                                       clift_batch_head_weights(batch, sample, head),
                                       weights + sample * cells);
}

static float *group_part(const clift_batch *batch, int fold, int output, int group)
{
    const clift_engine *engine = batch->engine;
    const size_t bytes = port_bytes(engine, &engine->folds[fold].program.outputs[output]);
    return batch->folds[fold].outputs[output] + bytes / sizeof(float) * engine->batch_size * group;
}

static clift_status run_group(const clift_batch *batch, int fold, int group, clift_span references,
                              clift_error *err)
{
    const clift_engine *engine = batch->engine;
    const clift_graph *program = &engine->folds[fold].program;
    const size_t bases = (size_t)batch->count * engine->model->info.sequence_length;
    void **inputs = batch->folds[fold].inputs;

    for (int i = 0; i < program->input_count; i++)
        if (program->inputs[i].role == CLIFT_PORT_TARGET_WEIGHTS)
            load_target_weights(batch, fold, i, group);
        else if (program->inputs[i].role == CLIFT_PORT_REFERENCES)
            inputs[i] = batch->references + references.begin * bases;
    for (int i = 0; i < program->output_count; i++) {
        const clift_port_role role = program->outputs[i].role;
        const bool wanted =
            (group == 0 || is_by_target(role)) && !(engine->round_references && is_mean(role));
        batch->group_outputs[i] = wanted ? group_part(batch, fold, i, group) : NULL;
    }
    const clift_batch_size size = {batch->count, references.end - references.begin};
    if (engine->scalar_threads)
        return clift_evaluate(program, size.references, (const void *const *)inputs,
                              batch->group_outputs, engine->scalar_threads, err);
    return clift_executor_run(engine->folds[fold].executor, batch->worker, size,
                              (const void *const *)inputs, batch->group_outputs, err);
}

clift_status clift_batch_run_references(const clift_batch *batch, clift_span round,
                                        clift_error *err)
{
    const clift_engine *engine = batch->engine;
    const int groups = clift_engine_runs_targets(engine) ? engine->groups : 1;
    clift_status status = CLIFT_OK;
    for (int fold = 0; fold < engine->fold_count; fold++)
        for (int group = 0; !status && group < groups; group++)
            status = run_group(batch, fold, group, round, err);
    return status;
}

clift_status clift_batch_run_programs(const clift_batch *batch, int references, clift_error *err)
{
    return clift_batch_run_references(batch, (clift_span){0, references}, err);
}

clift_status clift_batch_compute(clift_batch *batch, clift_error *err)
{
    const clift_engine *engine = batch->engine;
    if (engine->round_references)
        return clift_explain_in_rounds(batch, err);
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        return clift_batch_run_programs(batch, engine->references, err);
    if (engine->method == CLIFT_METHOD_MUTAGENESIS && !engine->edit_width)
        clift_list_substitutions(batch);
    if (engine->full)
        return clift_mutate_in_full(batch, err);
    const clift_status status = clift_batch_run_programs(batch, batch->substitution_count, err);
    if (!status && engine->by_outputs)
        clift_sum_output_changes(batch);
    return status;
}

float *clift_batch_result(const clift_batch *batch, int fold, clift_port_role role, int index,
                          int sample)
{
    const clift_graph *program = &batch->engine->folds[fold].program;
    const int group = is_by_target(role) ? index : 0;
    const int port = clift_find_port(program->outputs, program->output_count, role, index - group);
    return group_part(batch, fold, port, group) +
           (size_t)sample * clift_cells(program->outputs[port].shape);
}

void clift_batch_output(const clift_batch *batch, int output, int sample, float *mean)
{
    const clift_engine *engine = batch->engine;
    const size_t cells = engine->model->info.outputs[output].size;
    for (int fold = 0; fold < engine->fold_count; fold++)
        memcpy(batch->fold_scratch + fold * cells,
               clift_batch_fold_output(batch, fold, output, sample), cells * sizeof *mean);
    clift_fold_statistics(batch->fold_scratch, engine->fold_count, cells, mean, NULL);
}

/* Counted, not returned early, so that the loop vectorises. */
static int count_not_finite(const float *values, size_t count)
{
    int found = 0;
    for (size_t i = 0; i < count; i++)
        found += !isfinite(values[i]);
    return found;
}

bool clift_batch_is_finite(const clift_batch *batch, int sample)
{
    const clift_engine *engine = batch->engine;
    bool finite =
        engine->method != CLIFT_METHOD_MUTAGENESIS || clift_deltas_are_finite(batch, sample);

    for (int fold = 0; fold < engine->fold_count; fold++) {
        const clift_graph *program = &engine->folds[fold].program;
        for (int i = 0; i < program->output_count; i++) {
            const clift_port *port = &program->outputs[i];
            const size_t cells = clift_cells(port->shape);
            const int groups = is_by_target(port->role) ? engine->groups : 1;
            /* Each reference's scores are in their mean, and so need no check of their own. */
            for (int group = 0; port->stage != CLIFT_STAGE_REFERENCE && group < groups; group++)
                finite &=
                    !count_not_finite(group_part(batch, fold, i, group) + sample * cells, cells);
        }
    }
    return finite;
}

/* A program that gives none of the outputs cannot show whether the prediction was finite. */
const char *clift_batch_why_not_finite(const clift_batch *batch, int sample)
{
#define INFINITY_WITHIN                                                                           \
    "Unless the prediction itself overflows, an infinity arose within the model, as from a mask " \
    "of -inf, or a log or root of 0"
    const clift_engine *engine = batch->engine;
    const clift_model_info *info = &engine->model->info;

    for (int fold = 0; fold < engine->fold_count; fold++)
        for (int output = 0; output < info->output_count; output++)
            if (engine->wanted[output] &&
                count_not_finite(clift_batch_fold_output(batch, fold, output, sample),
                                 info->outputs[output].size))
                return CLIFT_OVERFLOW;
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        return "DeepSHAP's scores are not finite. " INFINITY_WITHIN
               "; make it finite there, or use mutagenesis with `full`";
    if (engine->method == CLIFT_METHOD_GRADIENT)
        return "the gradient is not finite. " INFINITY_WITHIN;
    if (engine->method == CLIFT_METHOD_MUTAGENESIS && !engine->full)
        return "the substitutions' effects are not finite. " INFINITY_WITHIN
               "; give `full`, which subtracts whole predictions";
    return CLIFT_OVERFLOW;
}
