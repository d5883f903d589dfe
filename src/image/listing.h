/* Folders and files, as this module sees them. */
#ifndef CLIFT_IMAGE_LISTING_H
#define CLIFT_IMAGE_LISTING_H

#include <dirent.h>
#include <limits.h>

#include "base/error.h"

/** Memory that only grows. It starts zeroed, and its owner frees `data`. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} clift_buffer;

/** Sets the size, and keeps the content. */
CLIFT_NODISCARD clift_status clift_buffer_resize(clift_buffer *buffer, size_t size,
                                                 clift_error *err);

typedef struct {
    char text[PATH_MAX];
} clift_path;

CLIFT_NODISCARD clift_status clift_path_set(clift_path *path, const char *folder, const char *name,
                                            clift_error *err);
const char *clift_path_leaf(const char *path);
bool clift_has_image_extension(const char *name);

/** What a folder holds, in byte order, without hidden files and what file managers leave behind.
 *  Links are followed: `d_type` is DT_DIR for every folder, save a link named like an image. */
typedef struct {
    struct dirent **entries;
    int count;
} clift_listing;

CLIFT_NODISCARD clift_status clift_list_folder(const char *path, clift_listing *listing,
                                               clift_error *err);
void clift_listing_free(clift_listing *listing);

/** A regular file. Messages leave it to the caller to name it. */
typedef struct {
    int descriptor;
    uint64_t size;
} clift_source;

/** Close `source` whether or not this succeeds.
 *  @return CLIFT_EFORMAT if the fault is this file's own, as with a broken link. */
CLIFT_NODISCARD clift_status clift_source_open(const char *path, clift_source *source,
                                               clift_error *err);
void clift_source_close(clift_source *source);

/** Makes these bytes the content of `buffer`. @return CLIFT_EFORMAT if the file ends first. */
CLIFT_NODISCARD clift_status clift_source_read(const clift_source *source, uint64_t offset,
                                               uint64_t size, clift_buffer *buffer,
                                               clift_error *err);

/** Reads a file, or its first `limit` bytes. */
CLIFT_NODISCARD clift_status clift_source_load(const char *path, uint64_t limit,
                                               clift_buffer *buffer, clift_error *err);

#endif
