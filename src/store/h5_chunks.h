/* A dataset's chunks of whole rows, written and found without HDF5, which serves one thread at a
 * time, and takes longer to index a chunk than the kernel takes to write it.
 *
 * The index is a version 1 B-tree, named in a version 1 object header, as the HDF5 File Format
 * Specification defines them. Every release of HDF5 writes those when asked for its earliest
 * format. */
#ifndef CLIFT_STORE_H5_CHUNKS_H
#define CLIFT_STORE_H5_CHUNKS_H

#include <hdf5.h>

#include "base/file.h"
#include "store/h5_driver.h"

#define CLIFT_H5_NOWHERE UINT64_MAX

/** The address of the object header that a hard link leads to, or CLIFT_H5_NOWHERE. */
uint64_t clift_h5_header_address(hid_t file, const char *path);

/** Writing. */
typedef struct clift_chunk_index clift_chunk_index;

/** For the new dataset whose header is at `header`, to which HDF5 writes no chunk.
 *  @param rank with the axis of rows.
 *  @return null if memory runs out. free() releases it. */
clift_chunk_index *clift_chunk_index_create(clift_h5_bytes *file, uint64_t header, int rank,
                                            size_t chunk_rows, size_t most_chunks);
/** Writes the next chunk, from clift_chunk_pack. */
void clift_chunk_index_add(clift_chunk_index *index, const uint8_t *packed, size_t size);
/** Gives the dataset its chunks, once HDF5 has closed the file.
 *  @return false if HDF5 did not write the header in that format. */
bool clift_chunk_index_finish(clift_chunk_index *index);

/* Reading, which any thread may do. CLIFT_EFORMAT means another format or damage, and the
 * caller then asks HDF5. */

CLIFT_NODISCARD clift_status clift_chunks_find_root(const clift_file *file, uint64_t header,
                                                    uint64_t *root, clift_error *err);
/** Reads the packed chunk that begins at `row`. */
CLIFT_NODISCARD clift_status clift_chunks_load(const clift_file *file, uint64_t root, int rank,
                                               size_t row, clift_buffer *packed, clift_error *err);

#endif
