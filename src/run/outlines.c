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

void clift_note_shard(clift_missing_shards *missing, int shard, bool is_finished)
{
    missing->count += !is_finished;
    missing->run += !is_finished;
    if (!missing->run || (!is_finished && shard + 1 < missing->shards))
        return;
    const int last = shard - is_finished;
    clift_error_append(&missing->list, missing->run > 1 ? ",%d-%d" : ",%d", last - missing->run + 1,
                       last);
    missing->run = 0;
}

clift_status clift_refuse_missing_shards(const clift_missing_shards *missing, const char *folder,
                                         clift_error *err)
{
    const bool several = missing->count > 1;

    if (!missing->count)
        return CLIFT_OK;
    if (missing->shards == 1)
        return clift_fail(err, CLIFT_EINVAL, "%s: the job is unfinished; run its command again",
                          folder);
    return clift_fail(err, CLIFT_EINVAL,
                      "%s: %s %.400s of %d %s missing or unfinished; run %s again", folder,
                      several ? "shards" : "shard", missing->list.message + 1, missing->shards,
                      several ? "are" : "is", several ? "them" : "it");
}

clift_status clift_survey_parts(const clift_workspace *space, const clift_observer *observer,
                                clift_outlines *outlines, clift_error *err)
{
    clift_missing_shards missing = {.shards = clift_record_parts(space->record)};

    for (int part = 0; part < missing.shards; part++) {
        bool finished = false;
        clift_status status;
        if ((status =
                 clift_log_progress(observer, "checking the shards", part, missing.shards, err)) ||
            (status = survey_part(space, part, outlines, &finished, err)))
            return status;
        clift_note_shard(&missing, part, finished);
    }
    return clift_refuse_missing_shards(&missing, space->folder, err);
}
