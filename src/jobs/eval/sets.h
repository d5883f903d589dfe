/* The images of an evaluation. The job's samples are the test images, then any training images. */
#ifndef CLIFT_JOBS_EVAL_SETS_H
#define CLIFT_JOBS_EVAL_SETS_H

#include "base/allocations.h"
#include "base/error.h"
#include "image/images.h"

/* The job's lists: the catalogue of each set, and what the last step needs of the network. */
#define CLIFT_TEST_LIST ".test"
#define CLIFT_TRAIN_LIST ".train"
#define CLIFT_NETWORK_LIST ".network"

enum { CLIFT_MOST_IMAGE_OUTPUTS = 3 };

/** Each image that could be read has a row of embeddings. */
typedef struct {
    const char *role; /* "test" or "train" */
    const char *path; /* for messages */
    clift_images *images;
    size_t rows, skipped;
    size_t *indices; /* by row, in `images` */
    int *labels;     /* by row */
    float *hidden;   /* by row, if the embeddings are kept */
} clift_image_set;

static inline size_t clift_image_set_size(const clift_image_set *set)
{
    return set->images ? clift_images_count(set->images) : 0;
}

static inline const char *clift_row_name(const clift_image_set *set, size_t row)
{
    return clift_images_name(set->images, set->indices[row]);
}

/** Fails if `skipped` images, of which `index` is one, are more than half of the set. */
CLIFT_NODISCARD clift_status clift_check_skipped(const clift_image_set *set, size_t skipped,
                                                 size_t index, const char *reason,
                                                 clift_error *err);

/** Whether a class's number is explicit, as in the folder 3_rings or a record without class names,
 * and not just its index in a list of names. */
bool clift_class_is_numbered(const clift_images *images, int label);

/** Pairs each class that has test images with one that has training images: by name if both have
 *  one, and otherwise by number if that is explicit. A class without a match is an error.
 *  @param out by test label, the training label; allocated in `memory`. */
CLIFT_NODISCARD clift_status clift_match_classes(const clift_image_set *test,
                                                 const clift_image_set *train,
                                                 clift_allocations *memory, int **out,
                                                 clift_error *err);

#endif
