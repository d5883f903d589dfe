#include "image/listing.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"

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

bool clift_is_broken_link(int cause)
{
    return clift_is_missing(cause) || cause == ELOOP;
}

static int is_visible(const struct dirent *entry)
{
    static const char *const clutter[] = {"Thumbs.db",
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
    return entry->d_name[0] != '.' && !is_among(entry->d_name, clutter);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

clift_status clift_list_images(const char *path, clift_listing *listing, clift_error *err)
{
    if (clift_list_folder(path, is_visible, compare_entries, listing, err))
        return CLIFT_EIO;
    for (int i = 0; i < listing->count; i++) {
        struct dirent *entry = listing->entries[i];
        struct stat info;
        /* Calling stat() on each of a million linked images would take long on a network drive. */
        if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) ||
            clift_has_image_extension(entry->d_name))
            continue;
        const clift_path linked = clift_path_in(path, entry->d_name);
        if (!stat(linked.text, &info))
            entry->d_type = IFTODT(info.st_mode);
        else if (!clift_is_broken_link(errno))
            return clift_fail(err, CLIFT_EIO, "%s: %s", linked.text, strerror(errno));
    }
    return CLIFT_OK;
}

clift_status clift_image_file_open(const char *path, clift_file *file, clift_error *err)
{
    const clift_status status = clift_file_open(path, file, err);
    const int cause = file->cause;
    const bool own_fault = !cause || cause == EACCES || clift_is_broken_link(cause);
    return status && own_fault ? CLIFT_EFORMAT : status;
}

clift_status clift_image_file_load(const char *path, uint64_t limit, clift_buffer *buffer,
                                   clift_error *err)
{
    clift_file file;
    clift_status status = clift_image_file_open(path, &file, err);
    if (!status)
        status = clift_file_fill(&file, 0, CLIFT_MIN(file.size, limit), buffer, err);
    clift_file_close(&file);
    return status;
}
