#include "model/heads.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "model/bpnet.h"
#include "model/file_order.h"
#include "model/head_list.h"
#include "model/names.h"

/* Explaining each position of a longer output is seldom meant, so it must be asked for. */
enum { MOST_DEFAULT_POSITIONS = 64 };

typedef struct {
    const clift_model *model;
    const clift_engine_options *options;
    clift_heads *heads;
    clift_error *err;
} head_parser;

/* One sample's scores for all heads are held at once, and may be as large as any tensor. */
static clift_status check_count(const head_parser *p, const char *name, size_t more)
{
    const size_t count = p->heads->count + more;
    const size_t most = CLIFT_MAX_CELLS / (CLIFT_ACGT + 1) / p->model->info.sequence_length;
    if (count <= most)
        return CLIFT_OK;
    return clift_fail(p->err, CLIFT_EINVAL,
                      "%s makes %zu heads, but at most %zu can be explained at once; "
                      "choose some with `heads`, as in %s:0",
                      name, count, most, name);
}

clift_status clift_heads_add(clift_heads *heads, const char *name, clift_target target,
                             clift_error *err)
{
    if (!CLIFT_GROW(heads->targets, heads->count) || !CLIFT_GROW(heads->names, heads->count) ||
        !(heads->names[heads->count] = strdup(name)))
        return clift_out_of_memory(err);
    heads->targets[heads->count++] = target;
    return CLIFT_OK;
}

/* To targets, an output with columns has a row for each pixel. */
static clift_shape shape_of(const head_parser *p, int output)
{
    const clift_port *port = clift_output_port(p->model, output);
    return (clift_shape){clift_port_positions(port), 1, 1, port->shape.channels};
}

/* A value that was asked for by its index goes by that, as in release 0.1.0. */
static clift_status add_values(const head_parser *p, int output, clift_span values, bool by_index)
{
    const clift_tensor_info *info = &p->model->info.outputs[output];
    const int width = shape_of(p, output).channels;
    clift_status status = check_count(p, info->name, values.end - values.begin);

    for (int i = values.begin; !status && i < values.end; i++) {
        const int cell = (int)clift_cell_at_index(clift_output_port(p->model, output), i);
        const int row = cell / width, channel = cell % width;
        const clift_name_buffer name = by_index ? clift_named("%.480s:%d", info->name, i)
                                                : clift_value_name(p->model, output, i);
        status = clift_heads_add(
            p->heads, name.text,
            (clift_target){CLIFT_TARGET_SUM, output, {row, row + 1}, {channel, channel + 1}, 0},
            p->err);
    }
    return status;
}

static clift_status add_output(const head_parser *p, int output)
{
    return add_values(p, output, (clift_span){0, (int)p->model->info.outputs[output].size}, false);
}

clift_status clift_heads_add_output(clift_heads *heads, const clift_model *model, int output,
                                    clift_error *err)
{
    return add_output(&(head_parser){model, NULL, heads, err}, output);
}

/* A flattened output has its tracks' values by turns. */
static clift_target track_sum(const head_parser *p, int output, int track)
{
    const clift_shape shape = shape_of(p, output);
    const int skip = clift_model_output_tracks(p->model, output) - 1;

    if (shape.rows == 1)
        return (clift_target){CLIFT_TARGET_SUM, output, {0, 1}, {track, shape.channels}, skip};
    return (clift_target){CLIFT_TARGET_SUM, output, {0, shape.rows}, {track, track + 1}, 0};
}

static clift_status add_track_sums(const head_parser *p, int output, clift_span tracks)
{
    clift_status status =
        check_count(p, p->model->info.outputs[output].name, tracks.end - tracks.begin);

    for (int track = tracks.begin; !status && track < tracks.end; track++)
        status = clift_heads_add(p->heads, clift_track_sum_name(p->model, output, track).text,
                                 track_sum(p, output, track), p->err);
    return status;
}

static clift_status add_class(const head_parser *p, int output, int number)
{
    const clift_span one = {number, number + 1};
    return clift_class_name(p->model, output, number) ? add_values(p, output, one, false)
                                                      : add_track_sums(p, output, one);
}

/* `what` is "indices" or "tracks", of which the output has `count`. */
static clift_status read_span(const head_parser *p, int output, const char *what, int count,
                              const char *text, clift_span *span)
{
    const char *name = p->model->info.outputs[output].name;
    long first, last;

    if (!clift_parse_indices(text, &first, &last) || first > last || last >= count)
        return clift_fail(p->err, CLIFT_EINVAL,
                          "the output %s has the %s 0 to %d, not \"%s\"; give one, or a range "
                          "such as 0-%d, which includes both ends",
                          name, what, count - 1, text, count - 1);
    *span = (clift_span){(int)first, (int)last + 1};
    return CLIFT_OK;
}

/* NAME:sum, for every track if `tracks` is null. */
static clift_status add_sums(const head_parser *p, int output, const char *tracks)
{
    const char *name = p->model->info.outputs[output].name;
    clift_span chosen = {0, clift_model_output_tracks(p->model, output)};

    if (clift_model_output_positions(p->model, output) == 1)
        return clift_fail(p->err, CLIFT_EINVAL,
                          "the output %s has no positions to sum over; choose values, as in %s:0",
                          name, name);
    const clift_status status =
        tracks ? read_span(p, output, "tracks", chosen.end, tracks, &chosen) : CLIFT_OK;
    return status ? status : add_track_sums(p, output, chosen);
}

static bool is_indices(const char *text)
{
    return clift_parse_indices(text, &(long){0}, &(long){0});
}

/* What follows NAME and its colon. */
static clift_status add_part(const head_parser *p, int output, const char *part)
{
    const int size = (int)p->model->info.outputs[output].size;
    const int number = clift_find_class(&p->model->network, part);
    clift_span values;

    if (number >= 0 && clift_track_class(p->model, output, 0) && !is_indices(part))
        return add_class(p, output, number);
    if (strcmp(part, "sum") == 0 || clift_has_prefix(part, "sum:"))
        return add_sums(p, output, part[strlen("sum")] ? part + strlen("sum:") : NULL);
    const clift_status status = read_span(p, output, "indices", size, part, &values);
    return status ? status : add_values(p, output, values, !strpbrk(part, "-."));
}

/* Indices need no NAME where they can mean nothing else. */
static bool takes_bare_indices(const clift_model *model)
{
    bool takes = model->info.output_count == 1;
    for (int i = 0; takes && i < model->network.class_count; i++)
        takes = !is_indices(model->network.class_names[i]);
    return takes;
}

static clift_status refuse_name(const head_parser *p, const char *name)
{
    enum { MOST_LISTED = 8 };
    const clift_model_info *info = &p->model->info;
    const clift_network *network = &p->model->network;

    for (int i = 0; i < network->class_count; i++)
        if (strcasecmp(name, network->class_names[i]) == 0)
            return clift_fail(p->err, CLIFT_EINVAL, "there is no head \"%s\"; did you mean \"%s\"?",
                              name, network->class_names[i]);
    clift_error_set(p->err, "there is no head \"%.200s\"; the heads are %s", name,
                    info->kind == CLIFT_MODEL_OTHER ? "" : "counts, profile, ");
    for (int output = 0; output < info->output_count; output++)
        clift_error_append(p->err, output ? ", %s" : "%s", info->outputs[output].name);
    for (int i = 0; i < CLIFT_MIN(network->class_count, MOST_LISTED); i++)
        clift_error_append(p->err, i ? ", \"%s\"" : ", and the classes \"%s\"",
                           network->class_names[i]);
    if (network->class_count > MOST_LISTED)
        clift_error_append(p->err, " and %d more", network->class_count - MOST_LISTED);
    return CLIFT_EINVAL;
}

static clift_status add_named(const head_parser *p, const char *name)
{
    const clift_model_info *info = &p->model->info;
    const int number = clift_find_class(&p->model->network, name);
    const int with_classes = clift_first_output_with_classes(p->model);
    const int output = clift_output_in_head(info, name);
    const char *rest = output == CLIFT_NO_PORT ? NULL : name + strlen(info->outputs[output].name);
    clift_target target;

    if (clift_bpnet_target(p->model, name, p->options->task, p->options->per_strand, &target))
        return clift_heads_add(p->heads, name, target, p->err);
    if (number >= 0 && with_classes != CLIFT_NO_PORT)
        return add_class(p, with_classes, number);
    if (rest && (!*rest || *rest == ':'))
        return *rest ? add_part(p, output, rest + 1) : add_output(p, output);
    return is_indices(name) && takes_bare_indices(p->model) ? add_part(p, 0, name)
                                                            : refuse_name(p, name);
}

static clift_status add_list(const head_parser *p, const char *list)
{
    char *item = malloc(strlen(list) + 1);
    clift_status status = item ? CLIFT_OK : clift_out_of_memory(p->err);
    while (!status && list) {
        clift_take_head_item(p->model, &list, item);
        status = add_named(p, item);
    }
    free(item);
    return status;
}

static clift_status add_defaults(const head_parser *p)
{
    clift_status status = CLIFT_OK;
    if (p->model->info.kind != CLIFT_MODEL_OTHER)
        return add_list(p, CLIFT_BPNET_HEADS);
    for (int output = 0; !status && output < p->model->info.output_count; output++) {
        const clift_tensor_info *info = &p->model->info.outputs[output];
        if (info->size > MOST_DEFAULT_POSITIONS &&
            clift_model_output_positions(p->model, output) > 1)
            return clift_fail(p->err, CLIFT_EINVAL,
                              "the output %s has %zu values along the sequence; name the `heads` "
                              "to explain, such as %s:sum for each track's total, or if it is a "
                              "profile, give `profile_output` and `counts_output`",
                              info->name, info->size, info->name);
        status = add_output(p, output);
    }
    return status;
}

static clift_status add_weighted(const head_parser *p)
{
    const int count = p->options->weighted_heads;
    clift_status status;
    int output;

    if (count < 1 || !p->options->weighted_output)
        return clift_fail(p->err, CLIFT_EINVAL,
                          "give `weighted_output` together with one or more `weighted_heads`");
    if ((status =
             clift_model_find_output(p->model, p->options->weighted_output, &output, p->err)) ||
        (status = check_count(p, "weighted", count)))
        return status;
    const clift_shape shape = shape_of(p, output);
    p->heads->weighted_output = output;
    p->heads->weight_count = clift_cells(shape);
    for (; !status && p->heads->weighted < count; p->heads->weighted++)
        status = clift_heads_add(
            p->heads, clift_named("weighted:%d", p->heads->weighted).text,
            (clift_target){CLIFT_TARGET_SUM, output, {0, shape.rows}, {0, shape.channels}, 0},
            p->err);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static clift_status check_distinct(const clift_heads *heads, clift_error *err)
{
    char **sorted = calloc(heads->count + 1, sizeof *sorted);
    clift_status status = CLIFT_OK;

    if (!sorted)
        return clift_out_of_memory(err);
    for (int i = 0; i < heads->count; i++)
        sorted[i] = heads->names[i];
    qsort(sorted, heads->count, sizeof *sorted, compare_names);
    for (int i = 1; !status && i < heads->count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            status = clift_fail(err, CLIFT_EINVAL, "the head %s is named twice", sorted[i]);
    free(sorted);
    return status;
}

clift_status clift_heads_choose(const clift_model *model, const clift_engine_options *options,
                                clift_heads *heads, clift_error *err)
{
    const head_parser p = {model, options, heads, err};
    const bool has_weighted = options->weighted_output || options->weighted_heads;
    clift_status status =
        clift_check_bpnet_task(&model->info, options->task, options->per_strand, err);

    if (!status && options->heads)
        status = add_list(&p, options->heads);
    else if (!status && !has_weighted)
        status = add_defaults(&p);
    if (!status && has_weighted)
        status = add_weighted(&p);
    return status ? status : check_distinct(heads, err);
}

void clift_heads_release(clift_heads *heads)
{
    for (int i = 0; i < heads->count; i++)
        free(heads->names[i]);
    free(heads->names);
    free(heads->targets);
    *heads = (clift_heads){0};
}

float clift_sum_target(const clift_model *model, const clift_target *target, const float *values)
{
    const size_t width = model->network.graph.outputs[target->output].shape.channels;
    double sum = 0;
    for (int row = target->rows.begin; row < target->rows.end; row++)
        for (int channel = target->channels.begin; channel < target->channels.end;
             channel += target->skip + 1)
            sum += values[row * width + channel];
    return (float)sum;
}
