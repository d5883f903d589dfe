/* Giving a suite its GPU: the simulated one, or a real one. */
#ifndef CLIFT_TESTS_CUDA_GPU_H
#define CLIFT_TESTS_CUDA_GPU_H

#include "clift/device.h"
#include "support/testing.h"

/** The folder of the stand-in libraries. */
const char *simulator_folder(void);

/** From here on, this program and those that it runs see only the simulated GPU. */
void use_simulator(void);

/** With the argument --gpu, ends the program as skipped unless there is a real GPU; without,
 *  uses the simulator. */
void choose_gpu(int argc, char **argv);
bool gpu_is_real(void);

/** The test fails if a method is ever replaced, so results are those of the intended methods. */
clift_device *open_gpu(clift_precision precision);
/** The same, with a method forced on every layer that it can take. */
clift_device *open_gpu_forcing(const char *method, clift_precision precision);

/** Calls `check` with the GPU in each precision. */
void in_both_precisions(void (*check)(clift_device *device));

#endif
