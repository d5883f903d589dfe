/* The letters are pickle's opcodes, which src/import/pytorch/pickle.c names. */
#include "torch_writer.h"

#include "base/little_endian.h"
#include "base/util.h"

#define BEGIN_PICKLE "\x80\x02"

enum { FORMAT_VERSION = 1001 };

static void put_fixed(FILE *file, uint64_t value, int size)
{
    uint8_t bytes[sizeof value];
    clift_put_fixed(bytes, value, size);
    fwrite(bytes, 1, size, file);
}

static void put_integer(FILE *file, size_t value)
{
    fputc('J', file);
    put_fixed(file, value, 4);
}

static void put_text(FILE *file, const char *text)
{
    fputc('X', file);
    put_fixed(file, strlen(text), 4);
    fputs(text, file);
}

/* A call of _rebuild_tensor_v2(storage, offset, sizes, strides, requires_grad, hooks). */
static void put_tensor(FILE *file, const tensor *t)
{
    const size_t *axes = t->shape.axes;

    fputs("ctorch._utils\n_rebuild_tensor_v2\n((", file);
    put_text(file, "storage");
    fputs("ctorch\nFloatStorage\n", file);
    put_text(file, t->name);
    put_text(file, "cpu");
    put_integer(file, t->count);
    fputs("NtQ", file);
    put_integer(file, 0);
    fputc('(', file);
    for (size_t axis = 0; axis < CLIFT_COUNT(t->shape.axes) && axes[axis]; axis++)
        put_integer(file, axes[axis]);
    fputs("t(", file);
    for (size_t axis = 0, stride = t->count; axis < CLIFT_COUNT(t->shape.axes) && axes[axis];
         axis++)
        put_integer(file, stride /= axes[axis]);
    fputs("t\x89"
          "ccollections\nOrderedDict\n)RtR",
          file);
}

static void put_storage(FILE *file, const tensor *t)
{
    put_fixed(file, t->count, 8);
    for (size_t i = 0; i < t->count; i++) {
        uint8_t bytes[sizeof(float)];
        clift_put_float(bytes, t->values[i]);
        fwrite_unlocked(bytes, 1, sizeof bytes, file);
    }
}

clift_status write_torch_file(clift_folder *folder, const char *name, const setting *config,
                              const weight_list *weights, clift_error *err)
{
    const tensor *end = weights->tensors + weights->count;
    FILE *file;
    const clift_status status = clift_folder_stream(folder, name, &file, err);

    if (status)
        return status;
    /* A magic number, the version, and nothing about the system. */
    fputs(BEGIN_PICKLE "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19." BEGIN_PICKLE, file);
    put_integer(file, FORMAT_VERSION);
    fputs("." BEGIN_PICKLE "}.", file);

    fputs(BEGIN_PICKLE "}(", file);
    put_text(file, "config");
    fputs("}(", file);
    for (; config->key; config++) {
        put_text(file, config->key);
        put_integer(file, config->value);
    }
    fputc('u', file);
    put_text(file, "state_dict");
    fputs("}(", file);
    for (const tensor *t = weights->tensors; t < end; t++) {
        put_text(file, t->name);
        put_tensor(file, t);
    }
    fputs("uu.", file);

    /* The storages' keys, and then their values. */
    fputs(BEGIN_PICKLE "](", file);
    for (const tensor *t = weights->tensors; t < end; t++)
        put_text(file, t->name);
    fputs("e.", file);
    for (const tensor *t = weights->tensors; t < end; t++)
        put_storage(file, t);
    return CLIFT_OK;
}
