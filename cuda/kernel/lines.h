/* Reading lines along the columns or the channels of an op's first input, with a team for each. */
#ifndef CLIFT_CUDA_KERNEL_LINES_H
#define CLIFT_CUDA_KERNEL_LINES_H

#include "cuda/kernel/cells.h"
#include "cuda/kernel/teams.h"

/** A thread's share of a line: cells `first`, first + team.size, and so on below `count`. */
typedef struct {
    cuda_team team;
    clift_axis axis;
    clift_cell start; /* of the whole line */
    int first, count;
} line_share;

/* Unrolling lets a thread wait for several loads at once. */
#define EACH_IN_SHARE(i, mine) \
    _Pragma("unroll 4") for (int(i) = (mine).first; (i) < (mine).count; (i) += (mine).team.size)

/* A thread past the last line has no cells, but still takes part in its block's reductions. */
CLIFT_PORTABLE line_share own_share(cuda_call call, cuda_team team, clift_axis axis)
{
    const clift_shape shape = call.op->in[0].shape;
    const unsigned columns = axis == CLIFT_COLUMNS ? 1 : shape.columns, targets = shape.targets;
    const unsigned channels = axis == CLIFT_COLUMNS ? shape.channels : 1;
    const unsigned line = own_team(team), pixel = line / channels, column = pixel / targets;
    const clift_cell start = {call.launch->rows.begin + (int)(column / columns),
                              (int)(column % columns), (int)(pixel % targets),
                              (int)(line % channels)};
    return (line_share){team, axis, start, place_in_team(team),
                        start.row < call.launch->rows.end ? clift_axis_size(shape, axis) : 0};
}

typedef struct {
    float *first;
    int step;
} line_cells;

/* A tensor of one target serves all. */
CLIFT_PORTABLE line_cells line_in(clift_view x, line_share mine)
{
    return (line_cells){repeated_cell(x, mine.start),
                        mine.axis == CLIFT_COLUMNS ? x.shape.targets * x.shape.channels : 1};
}

CLIFT_PORTABLE float read_cell(line_cells line, int i)
{
    return __ldg(line.first + i * line.step);
}

/** The sum of each pixel's channels, as a layer normalisation needs. */
CLIFT_PORTABLE void run_channel_sums(cuda_call call, cuda_team team)
{
    const line_share mine = own_share(call, team, CLIFT_CHANNELS);
    const line_cells x = line_in(input(call, 0), mine);
    float sum = 0;
    EACH_IN_SHARE (i, mine)
        sum += read_cell(x, i);
    sum = reduce_in_team(team, TEAM_SUM, sum);
    if (mine.count && mine.first == 0)
        *clift_at(view_of(call, &call.op->out), mine.start) = call.op->params.factor * sum;
}

#endif
