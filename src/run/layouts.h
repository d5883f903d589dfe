/* The layouts of a job's HDF5 files, saved so that any later process can make the files. */
#ifndef CLIFT_RUN_LAYOUTS_H
#define CLIFT_RUN_LAYOUTS_H

#include "run/job_type.h"

/** An array. Null if memory runs out. */
json_t *clift_layouts_save(const clift_file_layout *files, int count);

/** Starts the file that one element of that array describes, with its coordinates if it has any.
 *  @param lists the folder that holds CLIFT_CENTRES. Sets *out even on failure. */
CLIFT_NODISCARD clift_status clift_layout_create_table(json_t *layout, const char *lists,
                                                       clift_folder *folder, clift_table **out,
                                                       clift_error *err);

#endif
