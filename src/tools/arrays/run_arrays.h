/* clift run: any model, from a file of named arrays to an HDF5 file of its outputs. */
#ifndef CLIFT_TOOLS_ARRAYS_RUN_ARRAYS_H
#define CLIFT_TOOLS_ARRAYS_RUN_ARRAYS_H

#include "clift/job.h"
#include "tools/arrays/array_file.h"

/** Fails if the job's `output` may not be written, so that this is known before a model loads. */
CLIFT_NODISCARD clift_status clift_check_arrays_output(const clift_job *job, const char *inputs,
                                                       clift_error *err);

/** Of the job, it uses the model, the device, the observer, and `output`, which names a file. */
CLIFT_NODISCARD clift_status clift_run_on_arrays(const clift_job *job, clift_array_file *inputs,
                                                 clift_error *err);

#endif
