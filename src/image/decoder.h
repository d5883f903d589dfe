/* JPEG and PNG files as rows of 8-bit RGB, with exactly the values that TensorFlow gives.
 * CLIFT_EFORMAT means that this image is unreadable. After a failure, only closing is allowed. */
#ifndef CLIFT_IMAGE_DECODER_H
#define CLIFT_IMAGE_DECODER_H

#include "base/error.h"

typedef struct clift_codec clift_codec;

/** One image, for one thread at a time. */
typedef struct {
    const clift_codec *codec;
    int width, height;
} clift_decoder;

struct clift_codec {
    /** Reads the header alone. `*out` is to be closed even after a failure. */
    clift_status (*open)(const uint8_t *data, size_t size, clift_decoder **out, clift_error *err);
    /** Once, before any row: chooses the columns that rows will hold. */
    clift_status (*start)(clift_decoder *decoder, int left, int columns, clift_error *err);
    /** Rows are asked for from the top down; skipped ones cost less. `*rgb` lasts until the
     *  next call. */
    clift_status (*read_row)(clift_decoder *decoder, int row, const uint8_t **rgb,
                             clift_error *err);
    /** Goes on to the end of the file, so that damage is found wherever it lies. */
    clift_status (*finish)(clift_decoder *decoder, clift_error *err);
    void (*close)(clift_decoder *decoder);
};

extern const clift_codec clift_jpeg_codec, clift_png_codec;

/** Chooses the codec by content, and refuses an absurd size. `data` must outlive the decoder. */
CLIFT_NODISCARD clift_status clift_decoder_open(const uint8_t *data, size_t size,
                                                clift_decoder **out, clift_error *err);
void clift_decoder_close(clift_decoder *decoder);

enum { CLIFT_IMAGE_HEAD_BYTES = 132 };

/** Whether a file with these first bytes is an image, even of a format that cannot be decoded. */
bool clift_begins_like_image(const uint8_t *head, size_t size);

#endif
