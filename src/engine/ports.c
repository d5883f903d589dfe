/* An engine's public ports, and binding arrays to them by name.
 *
 * The inputs are the model's, then any references and weights. The outputs are the model's wanted
 * ones, then the scores of each head, then DeepSHAP's standard errors of each and its sum errors.
 */
#include <stdlib.h>
#include <string.h>

#include "engine/arrays.h"
#include "model/bpnet.h"
#include "model/file_order.h"
#include "model/profile.h"

#define REFERENCES "clift/references"
#define WEIGHTS "clift/weights"

static clift_port_info port_of_tensor(const clift_tensor_info *tensor, const clift_port *port,
                                      bool is_integer)
{
    return (clift_port_info){tensor->name,
                             CLIFT_FLOAT32,
                             tensor->rank,
                             {tensor->shape[0], tensor->shape[1], tensor->shape[2]},
                             tensor->size * sizeof(float),
                             is_integer,
                             port->channels_first};
}

static clift_port_info matrix(const char *name, int rows, int columns)
{
    return (clift_port_info){
        name, CLIFT_FLOAT32, 2, {rows, columns}, .bytes = sizeof(float) * rows * columns};
}

void clift_engine_list_ports(clift_engine *engine)
{
    const clift_model_info *info = &engine->model->info;
    const clift_heads *heads = engine->heads;
    const int length = info->sequence_length;
    clift_allocations *memory = &engine->memory;
    clift_port_info *in = clift_allocate(memory, info->input_count + 3, sizeof *in);
    clift_port_info *out =
        clift_allocate(memory, info->output_count + 2 * heads->count + 2, sizeof *out);

    if (!(engine->inputs = in) || !(engine->outputs = out))
        return;
    for (int i = 0; i < info->input_count; i++)
        *in++ = i == engine->sequence_input
                    ? (clift_port_info){info->inputs[i].name,
                                        CLIFT_ONE_HOT_INDEX,
                                        1,
                                        {length},
                                        .bytes = length}
                    : port_of_tensor(&info->inputs[i], clift_input_port(engine->model, i),
                                     engine->limits[i].whole);
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        *in++ = (clift_port_info){REFERENCES,
                                  CLIFT_ONE_HOT_INDEX,
                                  2,
                                  {engine->references, length},
                                  .bytes = (size_t)engine->references * length};
    if (heads->weighted)
        *in = matrix(WEIGHTS, heads->weighted, (int)heads->weight_count);

    for (int i = 0; i < info->output_count; i++) {
        const clift_port *port = clift_output_port(engine->model, i);
        if (engine->wanted[i]) /* a mean over folds need not be whole */
            *out++ =
                port_of_tensor(&info->outputs[i], port,
                               port->is_integer && (engine->each_fold || engine->fold_count == 1));
    }
    for (int head = 0; head < heads->count; head++)
        *out++ = matrix(clift_allocate_text(memory, "clift/scores/%s", heads->names[head]),
                        clift_engine_scored_length(engine), CLIFT_ACGT);
    for (clift_port_info *port = engine->outputs; port < out; port++)
        port->bytes *= clift_engine_copies(engine);
    for (int head = 0; engine->round_references && head < heads->count; head++)
        *out++ =
            (clift_port_info){clift_allocate_text(memory, "clift/errors/%s", heads->names[head]),
                              CLIFT_FLOAT32,
                              1,
                              {length},
                              .bytes = length * sizeof(float)};
    if (engine->method == CLIFT_METHOD_DEEPSHAP)
        *out++ = (clift_port_info){"clift/sum_errors",
                                   CLIFT_FLOAT64,
                                   1,
                                   {heads->count},
                                   .bytes = heads->count * sizeof(double)};
    engine->output_count = (int)(out - engine->outputs);
}

int clift_model_sequence_input(const clift_model *model)
{
    return model->sequence_input;
}

int clift_model_track_axis(const clift_model *model, int output)
{
    const clift_port *port = clift_output_port(model, output);
    return port->channels_first && port->rank ? 0 : port->rank - 1;
}

int clift_model_control_input(const clift_model *model, int number, bool counts)
{
    if (number < 0 || number >= model->pair_count)
        return CLIFT_NO_PORT;
    return counts ? model->pairs[number].counts_port : model->pairs[number].profile_port;
}

clift_status clift_model_average_strands(const clift_model *model, int output, size_t count,
                                         float *values, const float *other, clift_error *err)
{
    const clift_port *port = clift_output_port(model, output);
    const size_t size = model->info.outputs[output].size;
    float *cells = calloc(2 * size, sizeof *cells);
    const clift_status status =
        cells ? clift_check_strands_average(model, err) : clift_out_of_memory(err);

    for (size_t i = 0; cells && !status && i < count; i++) {
        clift_from_file_order(port, 1, values + i * size, cells);
        clift_from_file_order(port, 1, other + i * size, cells + size);
        clift_average_strands(model, output, cells, cells + size);
        clift_to_file_order(port, 1, cells, values + i * size);
    }
    free(cells);
    return status;
}

int clift_engine_head_values(const clift_engine *engine, int head, bool *is_summed)
{
    const clift_heads *heads = engine->heads;
    const clift_target *target = &heads->targets[head];
    const clift_port *port = clift_output_port(engine->model, target->output);

    if (target->kind != CLIFT_TARGET_SUM || head >= heads->count - heads->weighted)
        return -1;
    for (size_t i = 0; is_summed && i < engine->model->info.outputs[target->output].size; i++) {
        const int cell = (int)clift_cell_at_index(port, i), row = cell / port->shape.channels;
        is_summed[i] = row >= target->rows.begin && row < target->rows.end &&
                       clift_target_reads(target, cell % port->shape.channels);
    }
    return target->output;
}

static int count_ports(const clift_port_info *ports)
{
    int count = 0;
    while (ports[count].name)
        count++;
    return count;
}

const clift_port_info *clift_engine_input(const clift_engine *engine, int number)
{
    return number >= 0 && number < count_ports(engine->inputs) ? &engine->inputs[number] : NULL;
}

const clift_port_info *clift_engine_output(const clift_engine *engine, int number)
{
    return number >= 0 && number < engine->output_count ? &engine->outputs[number] : NULL;
}

/* Puts an array in its port's place in `bound`. */
static clift_status bind(const clift_port_info *ports, const char *kind, clift_input_binding array,
                         size_t samples, const void **bound, clift_error *err)
{
    const clift_port_info *port = ports;
    size_t bytes;

    while (port->name && strcmp(port->name, array.port) != 0)
        port++;
    if (!port->name)
        return clift_fail(err, CLIFT_EINVAL,
                          "the engine has no %s \"%s\"; clift_engine_%s lists them", kind,
                          array.port, kind);
    if (bound[port - ports])
        return clift_fail(err, CLIFT_EINVAL, "the %s %s is bound twice", kind, port->name);
    if (!array.data || __builtin_mul_overflow(samples, port->bytes, &bytes) || array.bytes != bytes)
        return clift_fail(
            err, CLIFT_EINVAL,
            "the %s %s takes %zu bytes for each of %zu samples, but its array has %zu", kind,
            port->name, port->bytes, samples, array.data ? array.bytes : 0);
    bound[port - ports] = array.data;
    return CLIFT_OK;
}

static clift_status bind_inputs(const clift_engine *engine, const clift_input_binding *given,
                                clift_bound_arrays *arrays, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (; !status && given && given->port; given++)
        status = bind(engine->inputs, "input", *given, arrays->samples, arrays->inputs, err);
    for (int i = 0; !status && engine->inputs[i].name; i++) {
        const char *name = engine->inputs[i].name;
        const bool is_own = i >= engine->model->info.input_count;
        if (is_own && strcmp(name, REFERENCES) == 0)
            arrays->references = arrays->inputs[i];
        else if (!arrays->inputs[i])
            status = clift_fail(err, CLIFT_EINVAL, "no array is bound to the input %s", name);
        else if (is_own)
            arrays->weights = arrays->inputs[i];
    }
    return status;
}

clift_status clift_engine_run_ports(clift_engine *engine, size_t samples,
                                    const clift_input_binding *inputs,
                                    const clift_output_binding *outputs, clift_error *err)
{
    const int model_outputs = engine->model->info.output_count, heads = engine->heads->count;
    const int results_by_head = engine->round_references ? 2 * heads : heads;
    clift_allocations memory = {0};
    const void **bound = clift_allocate(&memory, engine->output_count + 1, sizeof *bound);
    float **results = clift_allocate(&memory, model_outputs + 2 * heads, sizeof *results);
    clift_bound_arrays arrays = {
        .samples = samples,
        .in_file_order = true,
        .inputs = clift_allocate(&memory, count_ports(engine->inputs), sizeof(void *))};
    clift_status status =
        memory.failed ? clift_out_of_memory(err) : bind_inputs(engine, inputs, &arrays, err);

    for (const clift_output_binding *o = outputs; !status && o && o->port; o++)
        status = bind(engine->outputs, "output", (clift_input_binding){o->port, o->data, o->bytes},
                      samples, bound, err);
    if (!status) {
        for (int i = 0; i < model_outputs + results_by_head; i++)
            results[i] = i >= model_outputs || engine->wanted[i] ? (float *)*bound++ : NULL;
        arrays.outputs = results;
        arrays.scores = results + model_outputs;
        arrays.standard_errors = arrays.scores + heads;
        arrays.sum_errors = (double *)*bound;
        status = clift_engine_run_bound(engine, &arrays, err);
    }
    clift_allocations_release(&memory);
    return status;
}
