#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/cores.h"
#include "base/log.h"
#include "run/assemble.h"
#include "run/record.h"
#include "run/runner.h"

static clift_status merge(clift_job_types types, clift_workspace *space, bool may_be_finished,
                          const clift_observer *observer, clift_error *err)
{
    const bool unfinished = space->record != NULL;
    const int threads = clift_thread_count(0);
    json_t *record = json_incref(space->record);
    const clift_job_type *type = NULL;
    clift_outlines outlines = {0};
    clift_status status;

    if (!unfinished && (status = clift_record_load(space->folder, CLIFT_RECORD, &record, err)))
        return status;
    if (!record)
        status =
            clift_fail(err, CLIFT_EINVAL,
                       "%s holds neither saved work nor results of clift; run the shards first",
                       space->folder);
    else if (!(status = clift_record_check_format(record, space->folder, err)) &&
             !(status = clift_find_job_type(types, record, space->folder, &type, err)) &&
             unfinished && !(status = clift_survey_parts(space, observer, &outlines, err)))
        status = clift_assemble(types, space, &outlines, observer, threads, err);
    clift_outlines_release(&outlines);
    if (!status && json_is_true(json_object_get(record, "bigwig")) && type->add_tracks)
        status = type->add_tracks(space, observer, threads, err);
    if (!status && unfinished)
        clift_log(observer, CLIFT_NOTE, "merged %zu samples in %s",
                  clift_json_count(record, "rows"), space->folder);
    /* Shards that failed before saving a sample leave no other sign. */
    else if (!status && !may_be_finished)
        clift_log(observer, CLIFT_WARNING,
                  "no shards to merge: %s holds the results of an earlier run or merge",
                  space->folder);
    json_decref(record);
    return status;
}

clift_status clift_merge_shards(clift_job_types types, const char *folder, bool may_be_finished,
                                const clift_observer *observer, clift_error *err)
{
    clift_workspace space = {0};
    clift_status status;

    if (access(folder, F_OK))
        return clift_fail(err, CLIFT_EIO, "%s: %s", folder, strerror(errno));
    if (!(status = clift_workspace_open(&space, folder, observer, err)) &&
        !(status = clift_workspace_begin(&space, CLIFT_ALL_PARTS, err)))
        status = merge(types, &space, may_be_finished, observer, err);
    clift_workspace_close(&space);
    return status;
}
