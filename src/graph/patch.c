#include "graph/patch.h"

#include "graph/build.h"
#include "graph/op.h"

static clift_span span_at(clift_frame frame, int position)
{
    const int start = frame.starts ? (int)frame.starts[position] : 0;
    return (clift_span){start, start + frame.rows};
}

/* A frame being built, whose height grows to fit the rows of every position. */
typedef struct {
    float *starts;
    int rows;
} frame_builder;

static frame_builder begin_frame(const clift_patcher *patcher)
{
    return (frame_builder){clift_graph_floats(patcher->graph, patcher->positions), 0};
}

static void cover(frame_builder *frame, int position, clift_span rows)
{
    if (frame->starts)
        frame->starts[position] = (float)rows.begin;
    frame->rows = CLIFT_MAX(frame->rows, rows.end - rows.begin);
}

clift_frame clift_position_frame(const clift_patcher *patcher, int first, int rows)
{
    frame_builder frame = begin_frame(patcher);
    for (int position = 0; position < patcher->positions; position++)
        cover(&frame, position, (clift_span){first + position, first + position + rows});
    return (clift_frame){frame.starts, frame.rows};
}

clift_frame clift_frame_changed(const clift_patcher *patcher, clift_slide slide, clift_frame in)
{
    frame_builder frame = begin_frame(patcher);
    for (int position = 0; position < patcher->positions; position++)
        cover(&frame, position, clift_slide_reached(slide, span_at(in, position)));
    return (clift_frame){frame.starts, frame.rows};
}

clift_frame clift_frame_read(const clift_patcher *patcher, clift_slide slide, clift_frame out)
{
    frame_builder frame = begin_frame(patcher);
    for (int position = 0; position < patcher->positions; position++)
        cover(&frame, position, clift_slide_covers(slide, span_at(out, position)));
    return (clift_frame){frame.starts, frame.rows};
}

clift_frame clift_frame_hull(const clift_patcher *patcher, clift_frame a, clift_frame b)
{
    frame_builder frame = begin_frame(patcher);
    for (int position = 0; position < patcher->positions; position++)
        cover(&frame, position, clift_span_hull(span_at(a, position), span_at(b, position)));
    return (clift_frame){frame.starts, frame.rows};
}

bool clift_frame_overhangs(const clift_patcher *patcher, clift_frame frame, int rows)
{
    for (int position = 0; position < patcher->positions; position++)
        if (span_at(frame, position).begin < 0 || span_at(frame, position).end > rows)
            return true;
    return false;
}

/* Where `inner` starts, counted from the start of `outer`. */
static const float *relative(const clift_patcher *patcher, clift_frame inner, clift_frame outer)
{
    float *starts = clift_graph_floats(patcher->graph, patcher->positions);
    for (int position = 0; starts && position < patcher->positions; position++)
        starts[position] = (float)(span_at(inner, position).begin - span_at(outer, position).begin);
    return starts;
}

/* Frames at a constant distance need only a pad, which a convolution can absorb. */
clift_value clift_reframe(const clift_patcher *patcher, clift_patch patch, clift_frame frame)
{
    const float *starts = relative(patcher, frame, patch.frame);
    if (!starts)
        return CLIFT_NO_VALUE;
    for (int position = 1; position < patcher->positions; position++)
        if (starts[position] != starts[0])
            return clift_graph_append(patcher->graph,
                                      (clift_node){.op = &clift_op_excerpt,
                                                   .inputs = {patch.value, patcher->position},
                                                   .shape.rows = frame.rows,
                                                   .params.positions = patcher->positions,
                                                   .weights.data = starts});
    const int start = (int)starts[0];
    const clift_margin rows = {-start, start + frame.rows - patch.frame.rows};
    return clift_build_pad(patcher->graph, patch.value, (clift_padding){.rows = rows});
}

clift_value clift_cut_out(const clift_patcher *patcher, clift_value whole, clift_frame frame)
{
    const int rows = clift_graph_shape(patcher->graph, whole).rows;
    return clift_reframe(patcher, (clift_patch){whole, clift_whole_frame(rows)}, frame);
}

clift_patch clift_trim_patch(const clift_patcher *patcher, clift_patch patch, int rows)
{
    static const float one = 1;
    clift_graph *graph = patcher->graph;
    if (!clift_frame_overhangs(patcher, patch.frame, rows))
        return patch;
    const clift_shape shape = {rows, 1, 1, clift_graph_shape(graph, patch.value).channels};
    const clift_value ones = clift_build_repeat(
        graph, clift_build_constant(graph, (clift_shape){1, 1, 1, 1}, &one), shape, 1);
    patch.value =
        clift_build_multiply(graph, patch.value, clift_cut_out(patcher, ones, patch.frame));
    return patch;
}

clift_value clift_weigh_patch(const clift_patcher *patcher, clift_patch patch, clift_value weights)
{
    clift_graph *graph = patcher->graph;
    const clift_shape shape = clift_graph_shape(graph, weights);
    const clift_node dot = {.op = &clift_op_excerpt_dot,
                            .inputs = {patch.value, weights, patcher->position},
                            .params.positions = patcher->positions,
                            .weights.data = relative(patcher, patch.frame, clift_whole_frame(0))};
    const clift_value by_channel =
        clift_build_sum(graph, clift_graph_append(graph, dot),
                        (clift_shape){1, 1, shape.targets, shape.channels}, 1);
    return clift_build_sum(graph, by_channel, (clift_shape){1, 1, shape.targets, 1}, 1);
}
