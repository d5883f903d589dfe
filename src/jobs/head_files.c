#include "jobs/head_files.h"

#include "base/json.h"
#include "base/safe_name.h"
#include "engine/scores.h"
#include "model/profile.h"
#include "tools/tracks/tracks.h"

enum { PROFILE, LOGCOUNTS, DATASETS };

void clift_add_head_files(clift_work *work, const clift_engine *engine, clift_file_layout layout)
{
    const clift_heads *heads = engine->heads;
    const char *suffix = layout.name;
    const char **names = clift_allocate(&work->memory, heads->count, sizeof *names);

    if (!names)
        return;
    for (int head = 0; head < heads->count; head++)
        names[head] = heads->names[head];
    clift_make_names_safe(names, heads->count, &work->memory);
    for (int head = 0; !work->memory.failed && head < heads->count; head++) {
        const clift_name_buffer file = clift_named("%s%s", names[head], suffix);
        layout.name = file.text;
        clift_work_add_file(work, layout);
    }
}

json_t *clift_head_names(const clift_heads *heads)
{
    json_t *names = json_array();
    for (int head = 0; head < heads->count; head++)
        names = clift_json_append(names, clift_json_text(heads->names[head]));
    return names;
}

void clift_add_predicted_file(clift_work *work)
{
    const clift_model_info *info = &work->job->model->info;
    const int width = clift_output_width(info);
    clift_dataset *datasets = clift_allocate(&work->memory, DATASETS, sizeof *datasets);

    if (!datasets || !clift_has_profile(info))
        return;
    datasets[PROFILE] =
        (clift_dataset){"profile", CLIFT_STORED_FLOAT32, 2, {width, clift_track_count(info)}};
    datasets[LOGCOUNTS] =
        (clift_dataset){"logcounts", CLIFT_STORED_FLOAT32, 1, {clift_logcount_count(info)}};
    clift_work_add_file(work,
                        (clift_file_layout){CLIFT_PREDICTED, datasets, DATASETS, .width = width});
}

clift_status clift_store_predicted(clift_block block, const clift_batch *batch, clift_error *err)
{
    const int file = batch->engine->heads->count;

    if (!clift_has_profile(&batch->engine->model->info))
        return CLIFT_OK;
    for (int sample = 0; sample < block.count; sample++)
        clift_batch_profile(batch, sample, clift_block_values(block, file, PROFILE, sample),
                            clift_block_values(block, file, LOGCOUNTS, sample));
    return clift_block_store(block, file, err);
}
