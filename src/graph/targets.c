#include "graph/targets.h"

#include <string.h>

#include "graph/build.h"
#include "graph/passes.h"

/* Pruning a narrower layer saves little, and would change its kernel and so its last bits. */
enum { FEWEST_CHANNELS_TO_PRUNE = 65 };

static bool share_a_part(const clift_target *a, const clift_target *b)
{
    return a->kind == CLIFT_TARGET_SUM ? b->kind == CLIFT_TARGET_SUM && a->output == b->output
                                       : memcmp(a, b, sizeof *a) == 0;
}

static bool has_part(const clift_graph *program, const clift_target *target)
{
    for (const clift_port *port = program->outputs; port < program->outputs + program->output_count;
         port++)
        if (port->part && share_a_part(&port->part->bounds, target))
            return true;
    return false;
}

/* Widens the part to all its targets, and lists the channels that they read. @return how many. */
static int cover_targets(clift_output_part *part, const clift_target *targets, int count, int group,
                         int *channels)
{
    clift_target *bounds = &part->bounds;
    int listed = 0;

    for (int t = 0; t < count; t++) {
        if (!share_a_part(bounds, &targets[t]))
            continue;
        bounds->rows = clift_span_hull(bounds->rows, targets[t].rows);
        bounds->channels = clift_span_hull(bounds->channels, targets[t].channels);
        part->slots = clift_span_hull(part->slots, (clift_span){t % group, t % group + 1});
        for (int c = targets[t].channels.begin; c < targets[t].channels.end; c++)
            channels[c] = true;
    }
    for (int c = 0; c < part->output_channels; c++)
        if (channels[c])
            channels[listed++] = c;
    return listed;
}

static clift_margin crop_to(clift_span kept, int size)
{
    return (clift_margin){-kept.begin, kept.end - size};
}

static void add_part(clift_graph *program, const clift_target *targets, int count, int group,
                     int first)
{
    clift_port output = program->outputs[targets[first].output];
    const int width = output.shape.channels;
    clift_output_part *part = clift_graph_allocate(program, 1, sizeof *part);
    int *channels = clift_graph_allocate(program, width, sizeof *channels);

    if (output.shape.columns != 1) {
        output.shape.rows *= output.shape.columns;
        output.value = clift_build_reshape(program, output.value, output.shape.rows, width);
    }
    if (program->status)
        return;
    *part = (clift_output_part){
        .bounds = targets[first], .output_channels = width, .channels = channels};
    const int read = cover_targets(part, targets, count, group, channels);
    clift_value cells = width < FEWEST_CHANNELS_TO_PRUNE
                            ? CLIFT_NO_VALUE
                            : clift_select_channels(program, output.value, channels, read);
    clift_padding crop = {.rows = crop_to(part->bounds.rows, output.shape.rows)};
    if (cells == CLIFT_NO_VALUE) {
        cells = output.value;
        crop.channels = crop_to(part->bounds.channels, width);
        for (int c = part->bounds.channels.begin; c < part->bounds.channels.end; c++)
            *channels++ = c;
    }
    cells = clift_build_pad(program, cells, crop);

    clift_graph_add_output(program, (clift_port){.name = "target_weights",
                                                 .role = CLIFT_PORT_TARGET_WEIGHTS,
                                                 .value = cells,
                                                 .part = part});
}

void clift_add_output_parts(clift_graph *program, const clift_target *targets, int count, int group)
{
    for (int t = 0; t < count && !program->status; t++)
        if (!has_part(program, &targets[t]))
            add_part(program, targets, count, group, t);
}

void clift_write_target_weights(const clift_port *port, const clift_target *target, int slot,
                                const float *weights, float *input)
{
    const clift_output_part *part = port->part;
    if (!share_a_part(&part->bounds, target))
        return;
    for (int row = target->rows.begin; row < target->rows.end; row++) {
        const clift_cell first = {row - part->bounds.rows.begin, 0, slot - part->slots.begin, 0};
        float *cells = clift_at((clift_view){input, port->shape, 0}, first);
        for (int i = 0; i < port->shape.channels; i++) {
            const int channel = part->channels[i];
            if (clift_target_reads(target, channel))
                cells[i] = weights ? weights[row * part->output_channels + channel] : 1;
        }
    }
}
