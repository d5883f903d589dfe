/* Reductions over a team of threads. Each adds in a fixed order, and gives all the same bits. */
#ifndef CLIFT_CUDA_KERNEL_TEAMS_H
#define CLIFT_CUDA_KERNEL_TEAMS_H

#include "cuda/kernel/instructions.h"

/** The number of this thread's team, counted along the grid's x axis. */
CLIFT_PORTABLE unsigned own_team(cuda_team team)
{
    const unsigned first = blockIdx.x * (CLIFT_CUDA_TEAM_BLOCK / team.size);
    return first + threadIdx.x / (team.spacing * team.size) * team.spacing +
           threadIdx.x % team.spacing;
}

CLIFT_PORTABLE int place_in_team(cuda_team team)
{
    return threadIdx.x / team.spacing % team.size;
}

typedef enum { TEAM_SUM, TEAM_MAXIMUM } team_reduction;

CLIFT_PORTABLE float reduce_pair(team_reduction how, float a, float b)
{
    return how == TEAM_SUM ? a + b : fmaxf(a, b);
}

/** The whole block calls. */
CLIFT_PORTABLE float reduce_in_team(cuda_team team, team_reduction how, float value)
{
    __shared__ float of_warps[CLIFT_CUDA_TEAM_BLOCK];
    const int span = team.spacing * team.size;

    for (int distance = team.spacing; distance < CLIFT_MIN(span, (int)CLIFT_CUDA_WARP);
         distance *= 2)
        value = reduce_pair(how, value, __shfl_xor_sync(~0U, value, distance));
    if (span <= CLIFT_CUDA_WARP)
        return value;
    of_warps[threadIdx.x] = value;
    __syncthreads();
    const float *first = of_warps + (threadIdx.x & -span) + threadIdx.x % CLIFT_CUDA_WARP;
    value = *first;
    for (int other = CLIFT_CUDA_WARP; other < span; other += CLIFT_CUDA_WARP)
        value = reduce_pair(how, value, first[other]);
    __syncthreads();
    return value;
}

#endif
