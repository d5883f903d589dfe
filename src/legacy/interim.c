#include "legacy/interim.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"

#define GUARD "clift-converting"

clift_status clift_interim_open(clift_interim *interim, const char *prefix,
                                const clift_observer *observer, clift_error *err)
{
    clift_workspace *guard = &interim->guard;
    clift_status status;

    interim->path = clift_path_of("%s" CLIFT_INTERIM_SUFFIX, prefix);
    if ((status = clift_path_find(interim->path.text, &interim->is_resumed, err)) ||
        (status = clift_workspace_enter(guard, interim->path.text, GUARD, observer, err)) ||
        (status = clift_workspace_check_writable(guard, err)) ||
        (status = clift_workspace_begin(guard, CLIFT_ALL_PARTS, err)))
        return status;
    return clift_workspace_clear(guard, err);
}

clift_status clift_interim_run(const clift_interim *interim, clift_job job,
                               const clift_run_options *options, clift_error *err)
{
    job.output = interim->path.text;
    job.overwrite = false;
    const clift_status status = clift_run_job(&job, options, err);
    if (status != CLIFT_EINVAL || !interim->is_resumed)
        return status;
    job.overwrite = true;
    return clift_run_job(&job, options, err);
}

clift_status clift_interim_stage(const clift_interim *interim, const char *path, clift_folder **out,
                                 clift_error *err)
{
    return clift_folder_open_staged(path, interim->guard.path, out, err);
}

int clift_interim_link(const clift_interim *interim, const char *name, const char *to)
{
    const clift_path from = clift_path_in(interim->path.text, name);
    return link(from.text, to) && rename(from.text, to) ? errno : 0;
}

void clift_interim_close(clift_interim *interim, bool is_published, const clift_observer *observer)
{
    clift_error err;

    if (is_published && clift_remove_matches(interim->path.text, "!(" GUARD ")", &err))
        clift_log(observer, CLIFT_WARNING, "%s is no longer needed, but %s", interim->path.text,
                  err.message);
    clift_workspace_close(&interim->guard);
    rmdir(interim->path.text);
}
