/* A queue: a stream with its own buffers, pinned memory and library handles. These are members of
 * clift_backend, and graph/backend.h describes them. */
#ifndef CLIFT_CUDA_QUEUE_H
#define CLIFT_CUDA_QUEUE_H

#include "cuda/lowering.h"

clift_status clift_cuda_open_queue(const clift_kernels *kernels, clift_queue **out,
                                   clift_error *err);
void clift_cuda_close_queue(clift_queue *handle);
clift_status clift_cuda_upload(clift_queue *handle, size_t offset, const void *from, size_t bytes,
                               clift_error *err);
clift_status clift_cuda_launch_step(clift_queue *handle, const clift_launch *launch,
                                    clift_error *err);
clift_status clift_cuda_download(clift_queue *handle, size_t offset, void *to, size_t bytes,
                                 clift_error *err);
clift_status clift_cuda_wait(clift_queue *handle, clift_error *err);

#endif
