#ifndef CLIFT_BASE_CORES_H
#define CLIFT_BASE_CORES_H

/** If this is set, there may be more threads than cores, which is how tests look for races. */
#define CLIFT_OVERSUBSCRIBE_VARIABLE "CLIFT_OVERSUBSCRIBE"

/** How many threads to run: `wanted`, but no more than the cores that this process may use, and all
 *  of those for 0. They are its affinity mask, as Slurm grants them, within its CPU quota. */
int clift_thread_count(int wanted);

#endif
