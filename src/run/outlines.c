#include "run/outlines.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "run/record.h"

clift_status clift_outlines_take(clift_outlines *outlines, clift_journal_outline *next,
                                 clift_error *err)
{
    if (!CLIFT_GROW(outlines->parts, outlines->count))
        return clift_out_of_memory(err);
    outlines->parts[outlines->count++] = *next;
    *next = (clift_journal_outline){0};
    return CLIFT_OK;
}

void clift_outlines_release(clift_outlines *outlines)
{
    for (size_t part = 0; part < outlines->count; part++)
        free(outlines->parts[part].places);
    free(outlines->parts);
}

static clift_status survey_part(const clift_workspace *space, int part, clift_outlines *outlines,
                                bool *finished, clift_error *err)
{
    const size_t samples = clift_json_count(space->record, "rows");
    clift_journal_outline outline = {0};
    clift_journal journal;
    clift_status status;

    if (!(status = clift_journal_open(&journal, space->path, samples, part,
                                      clift_record_parts(space->record), err)) &&
        !(status = clift_journal_survey(&journal, &outline, err))) {
        *finished = outline.places[outline.count - 1].sample == journal.all.end;
        status = clift_outlines_take(outlines, &outline, err);
    }
    free(outline.places);
    clift_journal_close(&journal);
    return status;
}

/* Names the unfinished shards as sbatch --array takes them, such as 0,3-5. */
clift_status clift_survey_parts(const clift_workspace *space, const clift_observer *observer,
                                clift_outlines *outlines, clift_error *err)
{
    const int parts = clift_record_parts(space->record);
    char list[400] = "";
    int missing = 0;

    for (int part = 0, run = 0; part <= parts; part++) {
        bool finished = true;
        clift_status status;
        if (part < parts &&
            ((status = clift_log_progress(observer, "checking the shards", part, parts, err)) ||
             (status = survey_part(space, part, outlines, &finished, err))))
            return status;
        const size_t used = strlen(list);
        if (finished && run)
            snprintf(list + used, sizeof list - used, run > 1 ? ",%d-%d" : ",%d", part - run,
                     part - 1);
        run = finished ? 0 : run + 1;
        missing += !finished;
    }
    if (!missing)
        return CLIFT_OK;
    if (parts == 1)
        return clift_fail(err, CLIFT_EINVAL, "%s: the job is unfinished; run its command again",
                          space->folder);
    return clift_fail(err, CLIFT_EINVAL, "%s: %s %s of %d %s missing or unfinished; run %s again",
                      space->folder, missing > 1 ? "shards" : "shard", list + 1, parts,
                      missing > 1 ? "are" : "is", missing > 1 ? "them" : "it");
}
