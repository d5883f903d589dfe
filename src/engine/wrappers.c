/* The functions of clift/engine.h and clift/ism.h, whose arrays have fixed names. A mutator is an
 * engine whose method is mutagenesis. */
#include "clift/ism.h"
#include "engine/arrays.h"
#include "model/bpnet.h"

clift_engine_options clift_options_for_shap(const clift_shap_options *shap, size_t samples)
{
    if (!shap)
        return (clift_engine_options){.samples = samples};
    return (clift_engine_options){.method = CLIFT_METHOD_DEEPSHAP,
                                  .samples = samples,
                                  .heads = shap->heads,
                                  .task = shap->task,
                                  .per_strand = shap->per_strand,
                                  .shuffles = shap->shuffles,
                                  .seed = shap->seed};
}

clift_engine_options clift_options_for_ism(const clift_ism_options *ism, size_t samples)
{
    return (clift_engine_options){.method = CLIFT_METHOD_MUTAGENESIS,
                                  .samples = samples,
                                  .heads = ism->heads,
                                  .task = ism->task,
                                  .per_strand = ism->per_strand,
                                  .window = ism->window,
                                  .full = ism->full};
}

clift_status clift_engine_open(const clift_model *model, clift_device *device,
                               const clift_shap_options *shap, size_t rows, clift_engine **out,
                               clift_error *err)
{
    const clift_engine_setup setup = {.options = clift_options_for_shap(shap, rows)};
    return clift_engine_start(model, device, setup, out, err);
}

static clift_status check_arrays(const clift_engine *engine, const clift_arrays *arrays,
                                 clift_error *err)
{
    const clift_model *model = engine->model;
    const bool takes_dna = model->info.sequence_length > 0;

    if (engine->is_run || engine->method == CLIFT_METHOD_GRADIENT)
        return clift_fail(err, CLIFT_EINVAL, "CLIFT_METHOD_%s needs clift_engine_run_ports",
                          engine->is_run ? "RUN" : "GRADIENT");
    if (engine->each_fold)
        return clift_fail(err, CLIFT_EINVAL, "`each_fold` needs clift_engine_run_ports");
    if (arrays->rows && (takes_dna ? !arrays->bases : !arrays->images))
        return clift_fail(err, CLIFT_EINVAL, "the model takes %s", takes_dna ? "bases" : "images");
    if ((arrays->control_profile || arrays->control_counts) && !model->pair_count)
        return clift_fail(err, CLIFT_EINVAL, "the model has no control inputs of BPNet's kind");
    if (engine->heads->weighted)
        return clift_fail(err, CLIFT_EINVAL, "weighted heads need clift_engine_run_ports");
    for (int output = 0; arrays->outputs && output < model->info.output_count; output++)
        if (arrays->outputs[output] && !engine->wanted[output])
            return clift_fail(err, CLIFT_EINVAL, "the engine was created without the output %s",
                              model->info.outputs[output].name);
    return CLIFT_OK;
}

clift_status clift_engine_run_with_zeros(clift_engine *engine, const clift_arrays *arrays,
                                         clift_error *err)
{
    const clift_model *model = engine->model;
    clift_allocations memory = {0};
    clift_status status = check_arrays(engine, arrays, err);
    const void **inputs =
        status ? NULL : clift_allocate(&memory, model->info.input_count, sizeof *inputs);

    if (inputs) {
        if (model->info.sequence_length)
            inputs[model->sequence_input] = arrays->bases;
        else
            inputs[0] = arrays->images;
        clift_split_controls(model, arrays, &memory, inputs);
    }
    const clift_bound_arrays bound = {.samples = arrays->rows,
                                      .inputs = inputs,
                                      .references = arrays->references,
                                      .outputs = arrays->outputs,
                                      .scores = arrays->scores,
                                      .sum_errors = arrays->sum_errors};
    if (!status)
        status =
            memory.failed ? clift_out_of_memory(err) : clift_engine_run_bound(engine, &bound, err);
    clift_allocations_release(&memory);
    return status;
}

clift_status clift_engine_run(clift_engine *engine, const clift_arrays *arrays, clift_error *err)
{
    const clift_model *model = engine->model;
    if (model->info.input_count > 1 && !model->pair_count)
        return clift_fail(
            err, CLIFT_EINVAL,
            "%s has the input %s, which was not given; in C, bind it with clift_engine_run_ports",
            model->info.path, model->info.inputs[model->sequence_input == 0].name);
    return clift_engine_run_with_zeros(engine, arrays, err);
}

clift_status clift_mutator_open(const clift_model *model, clift_device *device,
                                const clift_ism_options *options, size_t rows, clift_mutator **out,
                                clift_error *err)
{
    const clift_engine_setup setup = {.options = clift_options_for_ism(options, rows)};
    clift_engine *engine;
    const clift_status status = clift_engine_start(model, device, setup, &engine, err);
    *out = (clift_mutator *)engine;
    return status;
}

void clift_mutator_close(clift_mutator *mutator)
{
    clift_engine_close((clift_engine *)mutator);
}

int clift_mutator_window(const clift_mutator *mutator)
{
    return clift_engine_scored_length((const clift_engine *)mutator);
}

int clift_mutator_head_count(const clift_mutator *mutator)
{
    return clift_engine_head_count((const clift_engine *)mutator);
}

const char *clift_mutator_head_name(const clift_mutator *mutator, int head)
{
    return clift_engine_head_name((const clift_engine *)mutator, head);
}

clift_status clift_mutator_run(clift_mutator *mutator, const clift_arrays *arrays, clift_error *err)
{
    clift_arrays used = *arrays;
    used.outputs = NULL;
    return clift_engine_run((clift_engine *)mutator, &used, err);
}
