/* Any model, from a file of named arrays to an HDF5 file of its outputs. Part of clift.h. */
#ifndef CLIFT_API_ARRAYS_H
#define CLIFT_API_ARRAYS_H

#include "job.h"

/** An .npz or HDF5 file, whose arrays have the samples as their first axis. */
typedef struct clift_array_file clift_array_file;

/** Reads only the arrays' names and shapes. */
CLIFT_API CLIFT_NODISCARD clift_status clift_array_file_open(const char *path,
                                                             clift_array_file **out,
                                                             clift_error *err);
CLIFT_API void clift_array_file_close(clift_array_file *file);

/** For clift_load_options, so that a model's open axes follow the arrays. They last as long as the
 *  file. */
CLIFT_API const clift_input_shape *clift_array_file_shapes(const clift_array_file *file);

/** Gives each input the array of its name. Of the job it uses the model, the device, the observer,
 *  `overwrite`, and `output`, which names a file here. */
CLIFT_API CLIFT_NODISCARD clift_status clift_run_on_arrays(const clift_job *job,
                                                           clift_array_file *inputs,
                                                           clift_error *err);

#endif
