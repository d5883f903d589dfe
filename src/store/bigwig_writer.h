/* Writes a bigWig of one value for each base, in order. Values, zoom records and index entries go
 * to disk as they come, so memory does not grow with them. One thread at a time. */
#ifndef CLIFT_STORE_BIGWIG_WRITER_H
#define CLIFT_STORE_BIGWIG_WRITER_H

#include "store/bigwig_batch.h"
#include "store/folder.h"

typedef struct clift_bigwig_writer clift_bigwig_writer;

/** Starts the file `name` in `folder`. The folder, name and contigs must outlive the writer.
 *  @return CLIFT_EINVAL if two contigs share a name, or one has 2^32 bases or more. */
CLIFT_NODISCARD clift_status clift_bigwig_writer_create(clift_folder *folder, const char *name,
                                                        const clift_track_contig *contigs,
                                                        size_t contig_count,
                                                        clift_bigwig_writer **out,
                                                        clift_error *err);

/** Writes a batch of the same contigs, which has been ended.
 *  @return CLIFT_EINVAL unless its bases come after all earlier ones. */
CLIFT_NODISCARD clift_status clift_bigwig_writer_append(clift_bigwig_writer *writer,
                                                        const clift_bigwig_batch *batch,
                                                        clift_error *err);

/** Completes the file, ready to be published. Only `free` may follow. */
CLIFT_NODISCARD clift_status clift_bigwig_writer_finish(clift_bigwig_writer *writer, int threads,
                                                        clift_error *err);

void clift_bigwig_writer_free(clift_bigwig_writer *writer);

#endif
