/* The records of a TFRecord file, each an Example that holds an image. */
#ifndef CLIFT_IMAGE_TFRECORD_H
#define CLIFT_IMAGE_TFRECORD_H

#include "image/listing.h"

typedef struct {
    const uint8_t *image;
    size_t image_size;
    int label;
    bool has_label_feature;
    char name[1024]; /* empty if the record has none */
    uint64_t next;   /* the offset of the following record */
    void *message;
} clift_tfrecord;

/** Checks both CRCs. Free `record` whether or not this succeeds. */
CLIFT_NODISCARD clift_status clift_tfrecord_read(const clift_file *file, uint64_t offset,
                                                 clift_buffer *scratch, clift_tfrecord *record,
                                                 clift_error *err);
void clift_tfrecord_free(clift_tfrecord *record);

/** Whether a file with these first bytes is a TFRecord file. */
bool clift_begins_like_record(const uint8_t *head, size_t size);

#endif
