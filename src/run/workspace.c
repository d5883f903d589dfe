#include "run/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "run/journal.h"
#include "run/record.h"

#define LOCK "lock"
#define RECORD "job.json"

/* Bytes of the lock file. A length of 0 reaches to infinity. */
enum { SETUP, FIRST_PART };

/* Some cluster file systems have no locks, which is no reason to refuse the work.
 * @return 0, EAGAIN if another run holds the bytes, or the errno of a file system that failed. */
static int set_lock(clift_workspace *space, short type, off_t start, off_t length)
{
    const struct flock range = {.l_type = type, .l_start = start, .l_len = length};
    int cause;
    do
        cause = fcntl(fileno(space->lock), F_OFD_SETLK, &range) ? errno : 0;
    while (cause == EINTR);
    if (cause == EAGAIN || cause == EACCES)
        return EAGAIN;
    space->has_locks = !cause;
    return cause == EIO || cause == ESTALE ? cause : 0;
}

static clift_status lock_failed(const clift_workspace *space, int cause, clift_error *err)
{
    return clift_fail(err, CLIFT_EIO, "cannot lock %s/" LOCK ": %s", space->path, strerror(cause));
}

/* It polls, so that the observer can stop the wait. The last run to leave deletes the lock file,
 * perhaps meanwhile, so `current` says whether the file is still the workspace's. */
static clift_status wait_for_setup_lock(clift_workspace *space, const clift_observer *observer,
                                        bool *current, clift_error *err)
{
    enum { LONGEST_PAUSE = 100000 }; /* microseconds */
    struct stat held, named;
    int cause;

    for (int pause = 100; (cause = set_lock(space, F_WRLCK, SETUP, 1)) == EAGAIN;
         pause = CLIFT_MIN(2 * pause, LONGEST_PAUSE)) {
        if (clift_log_progress(observer, "waiting for another run in the folder", 0, 1, err))
            return CLIFT_ESTOPPED;
        usleep(pause);
    }
    *current = false;
    if (!cause) {
        if (fstat(fileno(space->lock), &held) ||
            stat(clift_path_in(space->path, LOCK).text, &named))
            cause = errno;
        else
            *current = held.st_ino == named.st_ino;
    }
    return cause && cause != ENOENT && cause != ESTALE ? lock_failed(space, cause, err) : CLIFT_OK;
}

/* Leaves the lock null if it cannot be made, and the reason in `unwritable`. */
static clift_status open_lock(clift_workspace *space, const clift_observer *observer,
                              clift_error *err)
{
    enum { TRIES = 100 }; /* other runs may be removing the folders that this one makes */

    for (int tries = 0; tries < TRIES; tries++) {
        if (clift_make_folders(space->path, &space->made_from, &space->unwritable))
            continue;
        if (!(space->lock = clift_open_in(space->path, LOCK, "ae"))) {
            clift_write_failed(space->path, LOCK, errno, &space->unwritable);
            continue;
        }
        bool current;
        const clift_status status = wait_for_setup_lock(space, observer, &current, err);
        if (!status && current)
            return CLIFT_OK;
        fclose(space->lock);
        space->lock = NULL;
        if (status)
            return status;
        lock_failed(space, ESTALE, &space->unwritable);
    }
    return CLIFT_OK;
}

clift_status clift_workspace_check_writable(const clift_workspace *space, clift_error *err)
{
    return space->lock ? CLIFT_OK : clift_fail(err, CLIFT_EIO, "%s", space->unwritable.message);
}

clift_status clift_workspace_enter(clift_workspace *space, const char *folder, const char *name,
                                   const clift_observer *observer, clift_error *err)
{
    /* From here on there is something to clean up, so the observer must be able to stop us. */
    const clift_status status = clift_log_progress(observer, "starting", 0, 1, err);

    space->folder = folder;
    if (status)
        return status;
    if (!*folder)
        return clift_fail(err, CLIFT_EINVAL, "the output folder's name is empty");
    if (!(space->path = clift_join_path(folder, name)))
        return clift_out_of_memory(err);
    return open_lock(space, observer, err);
}

clift_status clift_workspace_open(clift_workspace *space, const char *folder,
                                  const clift_observer *observer, clift_error *err)
{
    clift_status status = clift_workspace_enter(space, folder, CLIFT_WORKSPACE, observer, err);

    if (status)
        return status;
    if (!space->lock && clift_path_probe("%s/" CLIFT_RECORD, folder) != CLIFT_PATH_FILE)
        return clift_workspace_check_writable(space, err);
    if ((status = clift_workspace_peek(folder, &space->record, err)))
        return status;
    return space->record ? clift_workspace_check_writable(space, err) : CLIFT_OK;
}

clift_status clift_workspace_lock(clift_workspace *space, int part, clift_error *err)
{
    const bool all = part == CLIFT_ALL_PARTS;

    if (clift_workspace_check_writable(space, err))
        return CLIFT_EIO;
    set_lock(space, F_UNLCK, FIRST_PART, 0);
    const int cause = set_lock(space, F_WRLCK, FIRST_PART + (all ? 0 : (off_t)part), all ? 0 : 1);
    if (cause != EAGAIN)
        return cause ? lock_failed(space, cause, err) : CLIFT_OK;
    if (all)
        return clift_fail(err, CLIFT_EIO, "another run is writing in %s; let it end first",
                          space->folder);
    return clift_fail(err, CLIFT_EIO, "another run is writing shard %d in %s; let it end first",
                      part, space->folder);
}

clift_status clift_workspace_begin(clift_workspace *space, int part, clift_error *err)
{
    if (!space->lock)
        return CLIFT_OK;
    const clift_status status = clift_workspace_lock(space, part, err);
    if (!status)
        set_lock(space, F_UNLCK, SETUP, 1);
    return status;
}

clift_status clift_workspace_save(const clift_workspace *space, const char *name,
                                  const json_t *json, clift_error *err)
{
    char *text = json_dumps(json, CLIFT_JSON_STYLE);
    FILE *content = text ? fmemopen(text, strlen(text), "r") : NULL;
    const clift_status status =
        content ? clift_replace_file(space->path, name, content, err) : clift_out_of_memory(err);

    if (content)
        fclose(content);
    free(text);
    return status;
}

clift_status clift_workspace_save_record(const clift_workspace *space, clift_error *err)
{
    return clift_workspace_save(space, RECORD, space->record, err);
}

clift_status clift_workspace_clear(clift_workspace *space, clift_error *err)
{
    const clift_status status = clift_remove_matches(space->path, RECORD, err);
    json_decref(space->record);
    space->record = NULL;
    return status ? status : clift_remove_matches(space->path, "!(" LOCK ")", err);
}

clift_status clift_workspace_stage(const clift_workspace *space, clift_folder **out,
                                   clift_error *err)
{
    clift_status status;
    if ((status = clift_workspace_check_writable(space, err)) ||
        (status = clift_remove_matches(space->path, "clift-unfinished-*", err)))
        return status;
    return clift_folder_open_staged(space->folder, space->path, out, err);
}

static int is_journal(const struct dirent *entry)
{
    return !fnmatch(CLIFT_JOURNALS, entry->d_name, 0);
}

clift_status clift_workspace_holds_samples(const clift_workspace *space, bool *holds,
                                           clift_error *err)
{
    clift_listing journals = {0};
    clift_status status = clift_path_find(clift_path_in(space->path, RECORD).text, holds, err);

    if (*holds && clift_record_is_study(space->record))
        return CLIFT_OK;
    if (*holds)
        status = clift_list_folder(space->path, is_journal, NULL, &journals, err);
    *holds = false;
    for (int i = 0; !status && !*holds && i < journals.count; i++) {
        const clift_path path = clift_path_in(space->path, journals.entries[i]->d_name);
        struct stat info;
        if (stat(path.text, &info))
            status = clift_read_failed(path.text, errno, err);
        *holds = !status && info.st_size > 0;
    }
    clift_listing_free(&journals);
    return status;
}

/* False after a failed read. Without locks, a record is the only sign that another run is at work.
 */
static bool is_surely_unused(const clift_workspace *space)
{
    clift_error ignored;
    bool holds;

    if (!space->has_locks)
        return clift_path_probe("%s/" RECORD, space->path) == CLIFT_PATH_MISSING;
    return !clift_workspace_holds_samples(space, &holds, &ignored) && !holds;
}

void clift_workspace_close(clift_workspace *space)
{
    clift_error ignored;
    bool current;

    if (space->lock) {
        /* The first look saves waiting for the lock; only the second is sure. */
        if (is_surely_unused(space) &&
            !wait_for_setup_lock(space, &(clift_observer){0}, &current, &ignored) && current &&
            !set_lock(space, F_WRLCK, FIRST_PART, 0) && is_surely_unused(space) &&
            (!space->has_locks || !clift_workspace_clear(space, &ignored)))
            clift_remove_tree(clift_path_in(space->path, LOCK).text);
        fclose(space->lock); /* before rmdir, since NFS keeps an open file under another name */
        rmdir(space->path);
    }
    if (space->path)
        clift_unmake_folders(space->path, space->made_from);
    json_decref(space->record);
    free(space->path);
    *space = (clift_workspace){0};
}

clift_status clift_workspace_peek(const char *folder, json_t **out, clift_error *err)
{
    return clift_record_load(folder, CLIFT_WORKSPACE "/" RECORD, out, err);
}
