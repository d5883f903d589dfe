#include "image/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"

clift_status clift_buffer_resize(clift_buffer *buffer, size_t size, clift_error *err)
{
    if (size >= buffer->capacity) {
        const size_t capacity = size + size / 4 + 1;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data)
            return clift_out_of_memory(err);
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return CLIFT_OK;
}

clift_status clift_path_set(clift_path *path, const char *folder, const char *name,
                            clift_error *err)
{
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    if (snprintf(path->text, sizeof path->text, "%s%s%s", folder, slash, name) >= PATH_MAX)
        return clift_fail(err, CLIFT_EIO, "the path of \"%s\" is too long", name);
    return CLIFT_OK;
}

const char *clift_path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

bool clift_has_image_extension(const char *name)
{
    static const char *const extensions[] = {
        ".jpg",  ".jpeg", ".png",  ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp",
        ".heic", ".heif", ".avif", ".jp2", ".jxl",  ".dcm", ".ppm", ".pgm", NULL};
    const char *dot = strrchr(name, '.');
    return dot && is_among(dot, extensions);
}

static int is_visible(const struct dirent *entry)
{
    static const char *const litter[] = {"Thumbs.db",
                                         "ehthumbs.db",
                                         "desktop.ini",
                                         "Icon\r",
                                         "__MACOSX",
                                         "__pycache__",
                                         "$RECYCLE.BIN",
                                         "System Volume Information",
                                         "lost+found",
                                         "@eaDir",
                                         NULL};
    return entry->d_name[0] != '.' && !is_among(entry->d_name, litter);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

clift_status clift_list_folder(const char *path, clift_listing *listing, clift_error *err)
{
    *listing = (clift_listing){0};
    const int count = scandir(path, &listing->entries, is_visible, compare_entries);
    if (count < 0)
        return clift_fail(err, CLIFT_EIO, "cannot list %s: %s", path, strerror(errno));
    listing->count = count;
    for (int i = 0; i < count; i++) {
        struct dirent *entry = listing->entries[i];
        clift_path target;
        struct stat info;
        /* Asking after each of a million linked images would take long on a network drive. */
        if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) ||
            clift_has_image_extension(entry->d_name))
            continue;
        if (clift_path_set(&target, path, entry->d_name, err))
            return CLIFT_EIO;
        if (!stat(target.text, &info))
            entry->d_type = IFTODT(info.st_mode);
    }
    return CLIFT_OK;
}

void clift_listing_free(clift_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    *listing = (clift_listing){0};
}

clift_status clift_source_open(const char *path, clift_source *source, clift_error *err)
{
    struct stat info;
    /* Without O_NONBLOCK, a named pipe would make this wait for ever. */
    *source = (clift_source){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (source->descriptor < 0 || fstat(source->descriptor, &info)) {
        const int cause = errno;
        const bool own_fault = cause == ENOENT || cause == EACCES || cause == ELOOP;
        return clift_fail(err, own_fault ? CLIFT_EFORMAT : CLIFT_EIO, "%s", strerror(cause));
    }
    if (!S_ISREG(info.st_mode))
        return clift_fail(err, CLIFT_EFORMAT, "this is not a regular file");
    source->size = info.st_size;
    return CLIFT_OK;
}

void clift_source_close(clift_source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

static clift_status truncated(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the file is truncated; copy or download it again");
}

clift_status clift_source_read(const clift_source *source, uint64_t offset, uint64_t size,
                               clift_buffer *buffer, clift_error *err)
{
    if (offset > source->size || size > source->size - offset)
        return truncated(err);
    if (clift_buffer_resize(buffer, size, err))
        return CLIFT_ENOMEM;
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread(source->descriptor, buffer->data + done, size - done, offset + done);
        if (count > 0)
            done += count;
        else if (count == 0)
            return truncated(err);
        else if (errno != EINTR)
            return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    }
    return CLIFT_OK;
}

clift_status clift_source_load(const char *path, uint64_t limit, clift_buffer *buffer,
                               clift_error *err)
{
    clift_source source;
    clift_status status = clift_source_open(path, &source, err);
    if (!status)
        status = clift_source_read(&source, 0, CLIFT_MIN(source.size, limit), buffer, err);
    clift_source_close(&source);
    return status;
}
