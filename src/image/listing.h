/* Which files of a folder count as images, and reading them. */
#ifndef CLIFT_IMAGE_LISTING_H
#define CLIFT_IMAGE_LISTING_H

#include "base/file.h"
#include "base/paths.h"

bool clift_has_image_extension(const char *name);

/** Whether an errno says that a listed name leads nowhere, and not that it could not be read. */
bool clift_is_broken_link(int cause);

/** A folder's entries in byte order, without hidden files and what file managers leave behind.
 *  Links are followed: `d_type` is DT_DIR for every folder, except a link named like an image. */
CLIFT_NODISCARD clift_status clift_list_images(const char *path, clift_listing *listing,
                                               clift_error *err);

/** As clift_file_open, but CLIFT_EFORMAT if the fault lies with this one file, such as a broken
 * link, so that it can be skipped. */
CLIFT_NODISCARD clift_status clift_image_file_open(const char *path, clift_file *file,
                                                   clift_error *err);
/** Opens a file in that way, and reads at most its first `limit` bytes. */
CLIFT_NODISCARD clift_status clift_image_file_load(const char *path, uint64_t limit,
                                                   clift_buffer *buffer, clift_error *err);

#endif
