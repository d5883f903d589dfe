/* SimCLR's central crop and bicubic resize, equal to TensorFlow's to the bit. */
#ifndef CLIFT_IMAGE_RESIZE_H
#define CLIFT_IMAGE_RESIZE_H

#include "base/allocations.h"
#include "image/decoder.h"
#include "image/images.h"

/** One thread at a time. Its memory depends on the output's size alone. */
typedef struct clift_resizer clift_resizer;

/** `memory` owns it. Null if memory runs out. */
clift_resizer *clift_resizer_create(clift_allocations *memory, int size, clift_bicubic bicubic);

/** Takes a decoder from its start to its finish, and writes (size, size, 3) values. */
CLIFT_NODISCARD clift_status clift_resize(clift_resizer *resizer, clift_decoder *decoder,
                                          float *output, clift_error *err);

#endif
