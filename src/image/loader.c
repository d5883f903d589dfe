#include <stdlib.h>
#include <string.h>

#include "image/resize.h"
#include "image/set.h"
#include "image/tfrecord.h"

/* No image within the pixel limit needs more bytes, so the rest of a file is not read. */
#define LARGEST_FILE INT32_MAX

enum { LARGEST_SIZE = 16384 };

struct clift_image_loader {
    size_t input_size; /* in bytes */
    clift_resizer *resizer;
    clift_allocations memory;
    clift_buffer bytes;
    clift_error cause;
};

clift_status clift_image_loader_open(int size, clift_bicubic bicubic, clift_image_loader **out,
                                     clift_error *err)
{
    *out = NULL;
    if (size < 1 || size > LARGEST_SIZE)
        return clift_fail(err, CLIFT_EINVAL, "the image size must be from 1 to %d, not %d",
                          LARGEST_SIZE, size);
    clift_image_loader *loader = calloc(1, sizeof *loader);
    if (!loader || !(loader->resizer = clift_resizer_create(&loader->memory, size, bicubic))) {
        clift_image_loader_close(loader);
        return clift_out_of_memory(err);
    }
    loader->input_size = sizeof(float) * size * size * 3;
    *out = loader;
    return CLIFT_OK;
}

void clift_image_loader_close(clift_image_loader *loader)
{
    if (!loader)
        return;
    clift_allocations_release(&loader->memory);
    free(loader->bytes.data);
    free(loader);
}

/* From here on, CLIFT_EFORMAT marks an unreadable image, and any other status a failure. */

static clift_status convert(clift_image_loader *loader, const uint8_t *data, size_t size,
                            float *input, clift_error *err)
{
    clift_decoder *decoder;
    clift_status status = clift_decoder_open(data, size, &decoder, err);
    if (!status)
        status = clift_resize(loader->resizer, decoder, input, err);
    clift_decoder_close(decoder);
    return status;
}

static clift_status load_file(clift_image_loader *loader, const char *path, float *input,
                              clift_error *err)
{
    const clift_status status = clift_image_file_load(path, LARGEST_FILE, &loader->bytes, err);
    return status ? status : convert(loader, loader->bytes.data, loader->bytes.size, input, err);
}

static clift_status load_record(clift_image_loader *loader, const clift_images *set,
                                const clift_image_entry *entry, float *input, clift_error *err)
{
    const char *path = clift_set_string(set, entry->shard);
    clift_tfrecord record = {0};
    clift_file file;
    clift_status status;

    if (!(status = clift_file_open(path, &file, err)))
        status = clift_tfrecord_read(&file, entry->offset, &loader->bytes, &record, err);
    clift_file_close(&file);
    if (status == CLIFT_EFORMAT)
        status = clift_wrap(err, CLIFT_EIO, "%s has changed since it was listed", path);
    if (!status)
        status = convert(loader, record.image, record.image_size, input, err);
    clift_tfrecord_free(&record);
    return status;
}

clift_status clift_image_load(clift_image_loader *loader, const clift_images *images, size_t index,
                              float *input, const char **unreadable, clift_error *err)
{
    const clift_image_entry *entry = &images->entries[index];
    const clift_status status =
        images->in_records
            ? load_record(loader, images, entry, input, &loader->cause)
            : load_file(loader, clift_set_path(images, index).text, input, &loader->cause);
    *unreadable = NULL;
    if (status == CLIFT_EFORMAT) {
        *unreadable = loader->cause.message;
        memset(input, 0, loader->input_size);
    } else if (status) {
        return clift_fail(err, status, "%s: %s", clift_images_name(images, index),
                          loader->cause.message);
    }
    return CLIFT_OK;
}
