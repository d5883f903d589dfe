#include "image/tfrecord.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/crc32c.h"
#include "base/util.h"
#include "example.pb-c.h"
#include "image/images.h"

enum { LENGTH_BYTES = 8, CRC_BYTES = 4, HEADER_BYTES = LENGTH_BYTES + CRC_BYTES };

/* In order of preference. */
static const char *const image_keys[] = {"image", "image/encoded", NULL};
static const char *const label_keys[] = {"label", "image/class/label", NULL};
static const char *const name_keys[] = {"name", "file_name", "image/filename", "id", NULL};

static bool is_followed_by_its_crc(const uint8_t *data, size_t size)
{
    uint32_t stored;
    memcpy(&stored, data + size, sizeof stored);
    return le32toh(stored) == clift_crc32c_mask(clift_crc32c(0, data, size));
}

bool clift_begins_like_record(const uint8_t *head, size_t size)
{
    return size >= HEADER_BYTES && is_followed_by_its_crc(head, LENGTH_BYTES);
}

static clift_status refuse_file(const uint8_t *head, clift_error *err)
{
    if (head[0] == 0x1f && head[1] == 0x8b)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the file is compressed with gzip, so its records cannot be read by "
                          "offset; unpack it with `gunzip < FILE > NEW.tfrecord`");
    if (head[0] == 0x78 && (head[0] << 8 | head[1]) % 31 == 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the file is compressed with zlib, so its records cannot be read by "
                          "offset; write it again without compression");
    return clift_fail(err, CLIFT_EFORMAT, "the content is not TFRecords, JPEG or PNG");
}

static clift_status damaged(const char *part, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the %s fails its CRC; copy or download the file again",
                      part);
}

static clift_status read_payload(const clift_file *file, uint64_t offset, clift_buffer *payload,
                                 clift_error *err)
{
    uint64_t length;
    clift_status status;

    if ((status = clift_file_fill(file, offset, HEADER_BYTES, payload, err)))
        return status;
    if (!clift_begins_like_record(payload->data, payload->size))
        return offset ? damaged("length", err) : refuse_file(payload->data, err);
    memcpy(&length, payload->data, sizeof length);
    if ((length = le64toh(length)) > INT32_MAX)
        return clift_fail(err, CLIFT_EFORMAT,
                          "the record claims %" PRIu64 " bytes, over the 2 GiB limit of an Example",
                          length);
    if ((status = clift_file_fill(file, offset + HEADER_BYTES, length + CRC_BYTES, payload, err)))
        return status;
    payload->size = length;
    return is_followed_by_its_crc(payload->data, length) ? CLIFT_OK : damaged("content", err);
}

static const Clift__Pb__Feature *find(const Clift__Pb__Features *features, const char *const *keys)
{
    for (; *keys; keys++)
        for (size_t i = features->n_entries; i--;) /* in a map, the last of a key counts */
            if (!strcmp(features->entries[i]->key, *keys))
                return features->entries[i]->value;
    return NULL;
}

static const ProtobufCBinaryData *sole_string(const Clift__Pb__Feature *feature)
{
    return feature && feature->strings && feature->strings->n_values == 1 ? feature->strings->values
                                                                          : NULL;
}

static const int64_t *sole_integer(const Clift__Pb__Feature *feature)
{
    return feature && feature->integers && feature->integers->n_values == 1
               ? feature->integers->values
               : NULL;
}

static clift_status take_image(const Clift__Pb__Features *features, clift_tfrecord *record,
                               clift_error *err)
{
    const ProtobufCBinaryData *image = sole_string(find(features, image_keys));
    if (image) {
        record->image = image->data;
        record->image_size = image->len;
        return CLIFT_OK;
    }
    char keys[512] = "";
    for (size_t i = 0, used = 0; i < features->n_entries && used < sizeof keys; i++)
        used += snprintf(keys + used, sizeof keys - used, " \"%s\"", features->entries[i]->key);
    return clift_fail(err, CLIFT_EFORMAT,
                      "no feature \"image\" or \"image/encoded\" holds one encoded image; the "
                      "features are%s",
                      *keys ? keys : " none");
}

static clift_status take_label(const Clift__Pb__Feature *feature, clift_tfrecord *record,
                               clift_error *err)
{
    const int64_t *label = sole_integer(feature);
    if (!feature)
        return CLIFT_OK;
    if (!label)
        return clift_fail(err, CLIFT_EFORMAT, "the label is not one integer");
    if (*label < CLIFT_NO_LABEL || *label >= CLIFT_MAX_CLASSES)
        return clift_fail(err, CLIFT_EFORMAT, "the label %" PRId64 " is not from -1 to %d", *label,
                          CLIFT_MAX_CLASSES - 1);
    record->has_label_feature = true;
    record->label = *label;
    return CLIFT_OK;
}

static void take_name(const Clift__Pb__Feature *feature, clift_tfrecord *record)
{
    const ProtobufCBinaryData *text = sole_string(feature);
    const int64_t *number = sole_integer(feature);
    if (text && text->len)
        memcpy(record->name, text->data, CLIFT_MIN(text->len, sizeof record->name - 1));
    else if (number)
        snprintf(record->name, sizeof record->name, "%" PRId64, *number);
}

clift_status clift_tfrecord_read(const clift_file *file, uint64_t offset, clift_buffer *scratch,
                                 clift_tfrecord *record, clift_error *err)
{
    Clift__Pb__Example *example;
    clift_status status;

    *record = (clift_tfrecord){.label = CLIFT_NO_LABEL};
    if ((status = read_payload(file, offset, scratch, err)))
        return status;
    record->next = offset + HEADER_BYTES + scratch->size + CRC_BYTES;
    record->message = example = clift__pb__example__unpack(NULL, scratch->size, scratch->data);
    if (!example || !example->features)
        return clift_fail(err, CLIFT_EFORMAT, "the content is not a tf.train.Example");
    if ((status = take_image(example->features, record, err)))
        return status;
    take_name(find(example->features, name_keys), record);
    return take_label(find(example->features, label_keys), record, err);
}

void clift_tfrecord_free(clift_tfrecord *record)
{
    if (record->message)
        clift__pb__example__free_unpacked(record->message, NULL);
    record->message = NULL;
}
