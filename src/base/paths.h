/* Paths and folders. */
#ifndef CLIFT_BASE_PATHS_H
#define CLIFT_BASE_PATHS_H

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

#include "base/error.h"

/** What a path leads to, after following links. */
typedef enum {
    CLIFT_PATH_MISSING,
    CLIFT_PATH_UNREADABLE, /* the system would not say, so something may well be there */
    CLIFT_PATH_FILE,
    CLIFT_PATH_FOLDER,
    CLIFT_PATH_SPECIAL /* a pipe, a device or a socket */
} clift_path_kind;

/** Takes the path as printf does. For the first two kinds, errno has the cause. */
CLIFT_PRINTF(1) clift_path_kind clift_path_probe(const char *format, ...);
/** Whether an errno says that nothing is there, and not that it could not be read. */
bool clift_is_missing(int cause);

/** Whether anything is at `path`. It fails, naming the path, if the system would not say. */
CLIFT_NODISCARD clift_status clift_path_find(const char *path, bool *found, clift_error *err);

/** One byte longer than a path can be, so that the system refuses one that was cut short. */
typedef struct {
    char text[PATH_MAX + 1];
} clift_path;

/** A formatted path, which needs no freeing. */
CLIFT_PRINTF(1) clift_path clift_path_of(const char *format, ...);
/** "folder/name". An empty folder gives the name alone. */
clift_path clift_path_in(const char *folder, const char *name);
/** The same, but it fails if the path is too long. */
CLIFT_NODISCARD clift_status clift_path_set(clift_path *path, const char *folder, const char *name,
                                            clift_error *err);

/** The first `length` bytes of `path` without trailing slashes, or "." if `length` is 0. */
clift_path clift_folder_path(const char *path, size_t length);

/** $TMPDIR, or else /tmp. */
const char *clift_temporary_folder(void);

typedef struct {
    struct dirent **entries;
    int count;
} clift_listing;

/** The entries that `keep` accepts, sorted by `order`, as scandir gives them. */
CLIFT_NODISCARD clift_status clift_list_folder(const char *path, int (*keep)(const struct dirent *),
                                               int (*order)(const struct dirent **,
                                                            const struct dirent **),
                                               clift_listing *listing, clift_error *err);
void clift_listing_free(clift_listing *listing);

/** "folder/name", to be freed; null if memory runs out. */
char *clift_join_path(const char *folder, const char *name);

/** Opens "folder/name" as fopen does, with errno set on failure. */
FILE *clift_open_in(const char *folder, const char *name, const char *mode);

/** Creates `path` and its parents where missing.
 *  @param made_from if 0, becomes the length of the outermost prefix of `path` that was made. */
CLIFT_NODISCARD clift_status clift_make_folders(char *path, size_t *made_from, clift_error *err);

/** Removes those folders again, if they are empty. It overwrites `path`. */
void clift_unmake_folders(char *path, size_t made_from);

/** Removes a file, or a folder and all that it holds, up to the first failure. It follows no link.
 *  @return 0, also if nothing was there, or the errno. */
int clift_remove_tree(const char *path);

/** The same for what in a folder matches an extended glob. Anything left is an error. */
CLIFT_NODISCARD clift_status clift_remove_matches(const char *folder, const char *pattern,
                                                  clift_error *err);

/** Whether both exist and are one file or folder. Either may be null. */
CLIFT_NODISCARD clift_status clift_paths_match(const char *a, const char *b, bool *same,
                                               clift_error *err);

/** Fails if writing `result` would replace `input`, which may be null. */
CLIFT_NODISCARD clift_status clift_protect_input(const char *input, const char *result,
                                                 clift_error *err);

/** Copies what is left of `from`. @return false if reading or writing failed. */
bool clift_copy_stream(FILE *from, FILE *to);

/** Describes the failure, with errno `cause`, to read `path`. @return CLIFT_EIO */
clift_status clift_read_failed(const char *path, int cause, clift_error *err);
/** Describes the failure, with errno `cause`, to write "folder/name". @return CLIFT_EIO */
clift_status clift_write_failed(const char *folder, const char *name, int cause, clift_error *err);

#endif
