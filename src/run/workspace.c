#include "run/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "run/journal.h"
#include "run/record.h"

#define LOCK "lock"
#define RECORD "job.json"
#define NEXT_RECORD "job.json.new"

/* Bytes of the lock file. A length of 0 reaches to infinity. */
enum { SETUP, FIRST_PART };

/* Some cluster file systems have no locks, which is no reason to refuse the work.
 * @return false only if another run holds the bytes. */
static bool set_lock(const clift_workspace *space, int command, short type, off_t start,
                     off_t length)
{
    const struct flock range = {.l_type = type, .l_start = start, .l_len = length};
    int cause;
    do
        cause = fcntl(fileno(space->lock), command, &range) ? errno : 0;
    while (cause == EINTR);
    return cause != EAGAIN && cause != EACCES;
}

/* The last run to leave deletes the lock file, perhaps while this one waits for it.
 * @return whether the file is still the workspace's. */
static bool wait_for_setup_lock(const clift_workspace *space)
{
    struct stat held, named;
    char *path = clift_join_path(space->path, LOCK);
    set_lock(space, F_OFD_SETLKW, F_WRLCK, SETUP, 1);
    const bool current = path && !fstat(fileno(space->lock), &held) && !stat(path, &named) &&
                         held.st_ino == named.st_ino;
    free(path);
    return current;
}

clift_status clift_workspace_open(clift_workspace *space, const char *folder,
                                  const clift_observer *observer, clift_error *err)
{
    enum { TRIES = 100 };
    /* From here on there is something to clean up, so the observer must be able to stop us. */
    clift_status status = clift_log_progress(observer, "starting", 0, 1, err);

    space->folder = folder;
    if (status)
        return status;
    if (!*folder)
        return clift_fail(err, CLIFT_EINVAL, "the output folder's name is empty");
    if (!(space->path = clift_join_path(folder, CLIFT_WORKSPACE)))
        return clift_out_of_memory(err);
    for (int tries = 0; tries < TRIES; tries++) {
        if ((status = clift_make_folders(space->path, &space->made_from, err)))
            continue;
        if (!(space->lock = clift_open_in(space->path, LOCK, "ae"))) {
            status = clift_write_failed(space->path, LOCK, errno, err);
            continue;
        }
        if (wait_for_setup_lock(space)) {
            space->record = clift_record_load(space->path, RECORD);
            return CLIFT_OK;
        }
        status = clift_write_failed(space->path, LOCK, ESTALE, err);
        fclose(space->lock);
        space->lock = NULL;
    }
    return status;
}

clift_status clift_workspace_lock(clift_workspace *space, int part, clift_error *err)
{
    const bool all = part == CLIFT_ALL_PARTS;
    set_lock(space, F_OFD_SETLK, F_UNLCK, FIRST_PART, 0);
    if (set_lock(space, F_OFD_SETLK, F_WRLCK, FIRST_PART + (all ? 0 : (off_t)part), all ? 0 : 1))
        return CLIFT_OK;
    if (all)
        return clift_fail(err, CLIFT_EIO, "another run is writing in %s; let it end first",
                          space->folder);
    return clift_fail(err, CLIFT_EIO, "another run is writing shard %d in %s; let it end first",
                      part, space->folder);
}

clift_status clift_workspace_begin(clift_workspace *space, int part, clift_error *err)
{
    const clift_status status = clift_workspace_lock(space, part, err);
    if (!status)
        set_lock(space, F_OFD_SETLK, F_UNLCK, SETUP, 1);
    return status;
}

clift_status clift_workspace_save_record(const clift_workspace *space, clift_error *err)
{
    clift_path next, path;
    clift_status status;

    if ((status = clift_path_set(&next, space->path, NEXT_RECORD, err)) ||
        (status = clift_path_set(&path, space->path, RECORD, err)))
        return status;
    FILE *file = fopen(next.text, "we");
    if (!file)
        return clift_write_failed(space->path, RECORD, errno, err);
    if (!(status = clift_json_write(space->record, file, err)) &&
        (fflush(file) || ferror(file) || fsync(fileno(file)) || rename(next.text, path.text)))
        status = clift_write_failed(space->path, RECORD, errno, err);
    fclose(file);
    return status;
}

static void remove_tree(const clift_workspace *space, const char *name)
{
    char *path = clift_join_path(space->path, name);
    if (path)
        clift_remove_tree(path);
    free(path);
}

static void remove_matches(const clift_workspace *space, const char *pattern)
{
    DIR *listing = opendir(space->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (!fnmatch(pattern, entry->d_name, FNM_EXTMATCH))
            remove_tree(space, entry->d_name);
    if (listing)
        closedir(listing);
}

void clift_workspace_clear(clift_workspace *space)
{
    remove_tree(space, RECORD);
    remove_matches(space, "!(.|..|" LOCK ")");
    json_decref(space->record);
    space->record = NULL;
}

clift_status clift_workspace_stage(const clift_workspace *space, clift_folder **out,
                                   clift_error *err)
{
    remove_matches(space, "clift-unfinished-*");
    return clift_folder_open_staged(space->folder, space->path, out, err);
}

static bool holds_saved_samples(const clift_workspace *space)
{
    json_t *record = clift_record_load(space->path, RECORD);
    DIR *listing = record ? opendir(space->path) : NULL;
    bool found = record && !listing;
    struct stat info;

    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = !fnmatch(CLIFT_JOURNALS, entry->d_name, 0) &&
                (fstatat(dirfd(listing), entry->d_name, &info, 0) || info.st_size > 0);
    if (listing)
        closedir(listing);
    json_decref(record);
    return found;
}

void clift_workspace_close(clift_workspace *space)
{
    if (space->lock) {
        if (wait_for_setup_lock(space) && set_lock(space, F_OFD_SETLK, F_WRLCK, FIRST_PART, 0) &&
            !holds_saved_samples(space)) {
            clift_workspace_clear(space);
            remove_tree(space, LOCK);
        }
        fclose(space->lock); /* before rmdir, since NFS keeps an open file under another name */
        rmdir(space->path);
    }
    if (space->path)
        clift_unmake_folders(space->path, space->made_from);
    json_decref(space->record);
    free(space->path);
}

json_t *clift_workspace_peek(const char *folder)
{
    return clift_record_load(folder, CLIFT_WORKSPACE "/" RECORD);
}
