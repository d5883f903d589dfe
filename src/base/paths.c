#include "base/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

bool clift_is_missing(int cause)
{
    return cause == ENOENT || cause == ENOTDIR;
}

clift_path_kind clift_path_probe(const char *format, ...)
{
    clift_path path;
    struct stat info;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    if (stat(path.text, &info))
        return clift_is_missing(errno) ? CLIFT_PATH_MISSING : CLIFT_PATH_UNREADABLE;
    if (S_ISDIR(info.st_mode))
        return CLIFT_PATH_FOLDER;
    return S_ISREG(info.st_mode) ? CLIFT_PATH_FILE : CLIFT_PATH_SPECIAL;
}

static clift_status look_up(const char *path, struct stat *info, bool *found, clift_error *err)
{
    *found = path && !stat(path, info);
    return *found || !path || clift_is_missing(errno) ? CLIFT_OK
                                                      : clift_read_failed(path, errno, err);
}

clift_status clift_path_find(const char *path, bool *found, clift_error *err)
{
    return look_up(path, &(struct stat){0}, found, err);
}

clift_path clift_path_of(const char *format, ...)
{
    clift_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

clift_path clift_path_in(const char *folder, const char *name)
{
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    return clift_path_of("%s%s%s", folder, slash, name);
}

clift_status clift_path_set(clift_path *path, const char *folder, const char *name,
                            clift_error *err)
{
    *path = clift_path_in(folder, name);
    if (strlen(path->text) == PATH_MAX)
        return clift_fail(err, CLIFT_EIO, "the path of \"%s\" is too long", name);
    return CLIFT_OK;
}

clift_path clift_folder_path(const char *path, size_t length)
{
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length ? clift_path_of("%.*s", (int)length, path) : (clift_path){"."};
}

const char *clift_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

clift_status clift_list_folder(const char *path, int (*keep)(const struct dirent *),
                               int (*order)(const struct dirent **, const struct dirent **),
                               clift_listing *listing, clift_error *err)
{
    *listing = (clift_listing){0};
    const int count = scandir(path, &listing->entries, keep, order);
    if (count < 0)
        return clift_fail(err, CLIFT_EIO, "cannot list %s: %s", path, strerror(errno));
    listing->count = count;
    return CLIFT_OK;
}

void clift_listing_free(clift_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    *listing = (clift_listing){0};
}

char *clift_join_path(const char *folder, const char *name)
{
    return clift_format("%s/%s", folder, name);
}

FILE *clift_open_in(const char *folder, const char *name, const char *mode)
{
    return fopen(clift_path_in(folder, name).text, mode);
}

clift_status clift_make_folders(char *path, size_t *made_from, clift_error *err)
{
    if (!*path)
        return clift_fail(err, CLIFT_EINVAL, "the output folder's name is empty");
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        const char next = path[end];
        if (next && next != '/')
            continue;
        path[end] = 0;
        const bool made = !mkdir(path, 0777);
        const int cause = errno;
        const bool exists = made || cause == EEXIST || !access(path, F_OK);
        path[end] = next;
        if (made && !*made_from)
            *made_from = end;
        if (!exists)
            return clift_fail(err, CLIFT_EIO, "cannot create the output folder %s: %s", path,
                              strerror(cause));
    }
    return CLIFT_OK;
}

void clift_unmake_folders(char *path, size_t made_from)
{
    for (size_t end = strlen(path); made_from && end >= made_from; end--) {
        if (path[end] && path[end] != '/')
            continue;
        path[end] = 0;
        rmdir(path);
    }
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path) && errno != ENOENT ? -1 : 0;
}

int clift_remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) && errno != ENOENT ? errno
                                                                                           : 0;
}

clift_status clift_remove_matches(const char *folder, const char *pattern, clift_error *err)
{
    clift_listing listing;
    clift_status status = clift_list_folder(folder, NULL, NULL, &listing, err);

    for (int i = 0; !status && i < listing.count; i++) {
        const char *name = listing.entries[i]->d_name;
        const clift_path path = clift_path_in(folder, name);
        /* NFS keeps a deleted file that is still open as .nfs*, and deletes that itself. */
        if (!fnmatch("@(.|..|.nfs*)", name, FNM_EXTMATCH) || fnmatch(pattern, name, FNM_EXTMATCH))
            continue;
        const int cause = clift_remove_tree(path.text);
        if (cause)
            status = clift_fail(err, CLIFT_EIO, "cannot delete %s: %s", path.text, strerror(cause));
    }
    clift_listing_free(&listing);
    return status;
}

clift_status clift_paths_match(const char *a, const char *b, bool *same, clift_error *err)
{
    struct stat first, second;
    clift_status status = look_up(a, &first, same, err);
    if (*same)
        status = look_up(b, &second, same, err);
    *same = *same && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    return status;
}

clift_status clift_protect_input(const char *input, const char *result, clift_error *err)
{
    bool same;
    const clift_status status = clift_paths_match(input, result, &same, err);
    if (status || !same)
        return status;
    return clift_fail(err, CLIFT_EINVAL,
                      "the results would replace %s, which is an input; write them elsewhere",
                      result);
}

bool clift_copy_stream(FILE *from, FILE *to)
{
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from));)
        if (fwrite(buffer, 1, size, to) != size)
            return false;
    return !ferror(from);
}

clift_status clift_read_failed(const char *path, int cause, clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot read %s: %s", path, strerror(cause));
}

clift_status clift_write_failed(const char *folder, const char *name, int cause, clift_error *err)
{
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return clift_fail(err, CLIFT_EIO, "cannot write %s/%s: %s%s", folder, name, strerror(cause),
                      full ? "; make room, or choose another output folder" : "");
}
