#include "engine/extra_inputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "model/file_order.h"
#include "model/profile.h"

static clift_status find_input(const clift_model *model, const char *name, int *found,
                               clift_error *err)
{
    const clift_model_info *info = &model->info;
    const char *before = " ";

    if (info->input_count == 1)
        return clift_fail(err, CLIFT_EINVAL, "%s takes only a sequence, and so no `extra_input`",
                          info->path);
    for (*found = 0; *found < info->input_count; ++*found)
        if (*found != model->sequence_input && name && strcmp(name, info->inputs[*found].name) == 0)
            return CLIFT_OK;
    clift_error_set(err, "`extra_input` names \"%.200s\", but besides its sequence %s takes",
                    name ? name : "", info->path);
    for (int input = 0; input < info->input_count; input++)
        if (input != model->sequence_input) {
            clift_error_append(err, "%s%s", before, info->inputs[input].name);
            before = ", ";
        }
    return CLIFT_EINVAL;
}

static bool is_given(const clift_extra_inputs *extra, int input)
{
    for (int i = 0; i < extra->count; i++)
        if (extra->items[i].input == input)
            return true;
    return false;
}

static bool takes_both_strands(const clift_model_info *info, const clift_run_options *options)
{
    return options->footprint || options->rc_average ||
           (options->marginalize && options->marginalize->rc_average) ||
           (options->predict && options->predict->rc_average) ||
           (options->variants && !options->variants->forward_only && clift_has_profile(info));
}

static clift_status check_file_applies(const clift_model_info *info,
                                       const clift_run_options *options, const clift_port *input,
                                       clift_error *err)
{
    const clift_variants_options *variants = options->variants;

    if (input->shape.rows > 1 && takes_both_strands(info, options))
        return clift_fail(err, CLIFT_EINVAL,
                          "this job predicts both strands, but cannot tell how the input %s, "
                          "which has positions, maps to the other; predict only the forward one",
                          input->name);
    if (variants && (variants->peaks || variants->chromosome))
        return clift_fail(
            err, CLIFT_EINVAL,
            "the file of `extra_input` has a row for each variant, so %s cannot apply",
            variants->peaks ? "`peaks`" : "one chromosome");
    return CLIFT_OK;
}

static clift_status add_input(clift_extra_inputs *extra, const clift_model *model,
                              const clift_run_options *options, clift_extra_input given,
                              clift_error *err)
{
    int input;
    const clift_status status = find_input(model, given.name, &input, err);

    if (status)
        return status;
    if (is_given(extra, input))
        return clift_fail(err, CLIFT_EINVAL, "`extra_input` names %s twice", given.name);
    const clift_tensor_info *tensor = &model->info.inputs[input];
    extra->items[extra->count++] = (clift_extra_values){
        input,
        given.path,
        {.input = tensor, .limits = clift_input_limits(model, input, &extra->memory)}};
    if (extra->memory.failed)
        return clift_out_of_memory(err);
    return given.path
               ? check_file_applies(&model->info, options, clift_input_port(model, input), err)
               : CLIFT_OK;
}

static int compare_inputs(const void *a, const void *b)
{
    return ((const clift_extra_values *)a)->input - ((const clift_extra_values *)b)->input;
}

clift_status clift_extra_inputs_choose(clift_extra_inputs *extra, const clift_job *job,
                                       const clift_run_options *options, clift_error *err)
{
    const clift_model *model = job->model;
    clift_status status = CLIFT_OK;

    if (!(extra->items =
              clift_allocate(&extra->memory, model->info.input_count, sizeof *extra->items)))
        return clift_out_of_memory(err);
    for (size_t i = 0; !status && i < options->extra_input_count; i++)
        status = add_input(extra, model, options, options->extra_inputs[i], err);
    if (status || !extra->count)
        return status;
    qsort(extra->items, extra->count, sizeof *extra->items, compare_inputs);
    if (job->control_count || job->input_data)
        return clift_fail(err, CLIFT_EINVAL, "give either control tracks or `extra_input`");
    for (int input = 0; !job->no_control && input < model->info.input_count; input++)
        if (input != model->sequence_input && !is_given(extra, input))
            return clift_refuse_missing_input(model, input, err);
    return CLIFT_OK;
}

clift_status clift_refuse_missing_input(const clift_model *model, int input, clift_error *err)
{
    const clift_tensor_info *tensor = &model->info.inputs[input];
    return clift_fail(err, CLIFT_EINVAL,
                      "%s has %d inputs, and nothing is given for %s, of %zu value%s; give "
                      "`extra_input` %s=FILE or %s=zeros, or `no_control` for zeros in all",
                      model->info.path, model->info.input_count, tensor->name, tensor->size,
                      tensor->size == 1 ? "" : "s", tensor->name, tensor->name);
}

clift_status clift_extra_inputs_read(clift_extra_inputs *extra, const clift_samples *samples,
                                     const char *source, const clift_observer *observer,
                                     clift_error *err)
{
    for (clift_extra_values *item = extra->items; item < extra->items + extra->count; item++) {
        clift_input_values *table = &item->table;
        if (!item->path)
            continue;
        table->rows = clift_samples_row_count(samples);
        if (!(table->values = clift_allocate(&extra->memory, table->rows + 1,
                                             table->input->size * sizeof(float))))
            return clift_out_of_memory(err);
        const clift_status status = clift_read_input_values(item->path, observer, table, err);
        if (status)
            return clift_wrap(err, status, "%s", item->path);
        if (table->rows_found != table->rows)
            return clift_fail(
                err, CLIFT_EINVAL,
                "%s has %zu row%s%s, but %s has %zu; give one for each, in the same "
                "order%s",
                item->path, table->rows_found, table->rows_found == 1 ? "" : "s",
                table->has_header ? " below its header" : "", source, table->rows,
                clift_samples_skipped_count(samples) ? ", including those that are skipped" : "");
    }
    return CLIFT_OK;
}

void clift_extra_inputs_load(const clift_extra_inputs *extra, size_t row, const clift_batch *batch,
                             int sample)
{
    for (int i = 0; i < extra->count; i++) {
        const clift_input_values *table = &extra->items[i].table;
        const int input = extra->items[i].input;
        const size_t width = table->input->size;
        if (table->values)
            clift_from_file_order(clift_input_port(batch->engine->model, input), 1,
                                  table->values + row * width,
                                  (float *)batch->inputs[input] + sample * width);
    }
}

void clift_extra_inputs_log(const clift_extra_inputs *extra, const clift_observer *observer)
{
    for (int i = 0; i < extra->count; i++) {
        const clift_input_values *table = &extra->items[i].table;
        if (table->values)
            clift_log(observer, CLIFT_NOTE, "input %s: %zu rows of %s%s%s", table->input->name,
                      table->rows, extra->items[i].path,
                      table->has_header ? ", below its header" : "",
                      table->has_row_names ? "; they go by their order, not by their names" : "");
    }
}

void clift_extra_inputs_release(clift_extra_inputs *extra)
{
    clift_allocations_release(&extra->memory);
}
