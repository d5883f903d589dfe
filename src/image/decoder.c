#include "image/decoder.h"

#include <string.h>

#include "base/util.h"

/* TensorFlow's own limit for colour images. The limit on a side bounds what libpng allocates for a
 * row. */
enum { MAX_PIXELS = (1 << 29) / 3, MAX_SIDE = 1000000 };

typedef struct {
    const char *name;
    size_t offset, size;
    const char *magic;
    const clift_codec *codec;
} image_format;

static const image_format formats[] = {
    {"JPEG", 0, 3, "\xff\xd8\xff", &clift_jpeg_codec},
    {"PNG", 0, 4, "\x89PNG", &clift_png_codec},
    {"DICOM", 128, 4, "DICM", NULL},
    {"GIF", 0, 4, "GIF8", NULL},
    {"TIFF", 0, 4, "II*\0", NULL},
    {"TIFF", 0, 4, "MM\0*", NULL},
    {"TIFF", 0, 4, "II+\0", NULL},
    {"WebP", 8, 7, "WEBPVP8", NULL},
    {"HEIC", 4, 7, "ftyphei", NULL},
    {"HEIC", 4, 8, "ftypmif1", NULL},
    {"AVIF", 4, 8, "ftypavif", NULL},
    {"JPEG 2000", 4, 4, "jP  ", NULL},
};

static const image_format *format_of(const uint8_t *data, size_t size)
{
    static const image_format bmp = {.name = "BMP"};
    for (const image_format *format = formats; format < formats + CLIFT_COUNT(formats); format++)
        if (size >= format->offset + format->size &&
            !memcmp(data + format->offset, format->magic, format->size))
            return format;
    /* Text may begin with "BM" too, but lacks the zeros in the size of the bitmap's header. */
    return size >= 18 && !memcmp(data, "BM", 2) && !memcmp(data + 15, "\0\0\0", 3) ? &bmp : NULL;
}

bool clift_begins_like_image(const uint8_t *head, size_t size)
{
    return format_of(head, size) != NULL;
}

static clift_status refuse(const uint8_t *data, size_t size, clift_error *err)
{
    static const char pointer[] = "version https://git-lfs";
    const image_format *format = format_of(data, size);
    if (format)
        return clift_fail(err, CLIFT_EFORMAT, "the format is %s; convert it to PNG or JPEG",
                          format->name);
    if (!size)
        return clift_fail(err, CLIFT_EFORMAT, "the file is empty");
    if (size >= strlen(pointer) && !memcmp(data, pointer, strlen(pointer)))
        return clift_fail(err, CLIFT_EFORMAT,
                          "this is a Git LFS pointer, not the image; run `git lfs pull`");
    return clift_fail(err, CLIFT_EFORMAT, "the content is neither JPEG nor PNG");
}

static clift_status check_size(int width, int height, clift_error *err)
{
    if ((int64_t)width * height > MAX_PIXELS || CLIFT_MAX(width, height) > MAX_SIDE)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%d x %d pixels are too many; the limits are %d in all and %d a side",
                          width, height, MAX_PIXELS, MAX_SIDE);
    return CLIFT_OK;
}

clift_status clift_decoder_open(const uint8_t *data, size_t size, clift_decoder **out,
                                clift_error *err)
{
    const image_format *format = format_of(data, size);
    clift_status status;

    *out = NULL;
    if (!format || !format->codec)
        return refuse(data, size, err);
    if ((status = format->codec->open(data, size, out, err)) ||
        (status = check_size((*out)->width, (*out)->height, err))) {
        clift_decoder_close(*out);
        *out = NULL;
    }
    return status;
}

void clift_decoder_close(clift_decoder *decoder)
{
    if (decoder)
        decoder->codec->close(decoder);
}
