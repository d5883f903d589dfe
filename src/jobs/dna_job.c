#include "jobs/dna_job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/crc32c.h"
#include "base/log.h"
#include "tools/tracks/contigs.h"

typedef struct {
    const clift_job *job;
    const clift_dna_inputs *inputs;
    clift_work own; /* as the job gave it */
} window_job;

clift_status clift_list_contigs(clift_lists *lists, const clift_genome *genome, clift_error *err)
{
    const clift_contig *contigs = clift_genome_contigs(genome);
    FILE *file;
    const clift_status status = clift_lists_add(lists, CLIFT_CONTIGS, &file, err);
    for (int i = 0; !status && i < clift_genome_contig_count(genome); i++)
        fprintf(file, "%s\t%" PRId64 "\n", contigs[i].name, contigs[i].length);
    return status;
}

static clift_status write_lists(void *context, clift_lists *lists, clift_error *err)
{
    const window_job *w = context;
    const clift_dna_inputs *inputs = w->inputs;
    clift_status status;
    FILE *file;

    if ((status = clift_lists_add(lists, CLIFT_CENTRES, &file, err)))
        return status;
    for (size_t i = 0; i < inputs->count; i++) {
        const clift_sample row = clift_samples_at(inputs->rows, i);
        fprintf(file, "%s\t%" PRId64 "\n", row.name, row.centre);
    }
    if ((status = clift_lists_add(lists, "skipped.tsv", &file, err)) ||
        (status = clift_samples_write_skipped(inputs->rows, file, err)))
        return status;
    if (inputs->genome && ((status = clift_lists_add(lists, "regions.bed", &file, err)) ||
                           (status = clift_samples_write_regions(inputs->rows, file, err)) ||
                           (status = clift_list_contigs(lists, inputs->genome, err))))
        return status;
    return w->own.write_lists ? w->own.write_lists(w->own.context, lists, err) : CLIFT_OK;
}

void clift_log_inputs(const clift_observer *observer, const clift_dna_inputs *inputs,
                      const char *what, const char *list)
{
    const size_t skipped = clift_samples_skipped_count(inputs->rows);
    if (clift_samples_notice(inputs->rows))
        clift_log(observer, CLIFT_NOTE, "%s", clift_samples_notice(inputs->rows));
    if (inputs->controls && clift_controls_notice(inputs->controls))
        clift_log(observer, CLIFT_NOTE, "%s", clift_controls_notice(inputs->controls));
    if (skipped)
        clift_log(observer, CLIFT_WARNING, "skipping %zu of %zu %s; %s says why", skipped,
                  skipped + inputs->count, what, list);
}

static void advise(void *context)
{
    const window_job *w = context;
    clift_log_inputs(&w->job->observer, w->inputs, w->job->tile ? "tiles" : "regions",
                     "skipped.tsv");
    if (w->own.advise)
        w->own.advise(w->own.context);
}

static clift_status compute(void *context, clift_block block, clift_error *err)
{
    const window_job *w = context;
    return w->own.compute(w->own.context, block, err);
}

/* A bigWig begins with the offsets of its parts and a summary of all its values, so that much
 * identifies it. */
static uint32_t add_track(uint32_t crc, const clift_control_track *track)
{
    const double settings[] = {track->task, track->sigma, track->width};
    char start[1 << 16];
    FILE *file = fopen(track->path, "re");

    crc = clift_crc32c(crc, settings, sizeof settings);
    if (file) {
        crc = clift_crc32c(crc, start, fread(start, 1, sizeof start, file));
        fclose(file);
    }
    return crc;
}

clift_status clift_dna_inputs_checksum(const clift_dna_inputs *inputs, uint32_t *crc,
                                       clift_error *err)
{
    const size_t length = inputs->model->info.sequence_length;
    uint8_t *bases = malloc(length);
    clift_status status = bases ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t row = 0; !status && row < inputs->count; row++)
        if (!(status = clift_dna_inputs_bases(inputs, row, bases, err)))
            *crc = clift_crc32c(*crc, bases, length);
    for (size_t i = 0; i < inputs->tracks.count; i++)
        *crc = add_track(*crc, &inputs->tracks.tracks[i]);
    free(bases);
    return status;
}

static const char **list_other_inputs(const clift_dna_inputs *inputs, const char *const *own)
{
    size_t count = 0;
    while (own && own[count])
        count++;
    const char **paths = calloc(count + inputs->tracks.count + 1, sizeof *paths);
    for (size_t i = 0; paths && i < count + inputs->tracks.count; i++)
        paths[i] = i < count ? own[i] : inputs->tracks.tracks[i - count].path;
    return paths;
}

clift_status clift_run_on_windows(const clift_job *job, const clift_dna_inputs *inputs,
                                  clift_work work, clift_error *err)
{
    window_job w = {job, inputs, work};
    clift_file_layout *files = calloc(work.file_count + 1, sizeof *files);
    const char **others = list_other_inputs(inputs, work.other_inputs);
    char amount[256];
    clift_status status = files && others ? clift_dna_inputs_checksum(inputs, &work.input_crc, err)
                                          : clift_out_of_memory(err);

    if (status) {
        json_decref(work.settings);
        goto done;
    }
    for (int i = 0; i < work.file_count; i++) {
        files[i] = work.files[i];
        files[i].rows = files[i].rows ? files[i].rows : inputs->count;
    }
    snprintf(amount, sizeof amount, "%zu %s%s%s", inputs->count,
             job->fasta  ? "sequence"
             : job->tile ? "tile"
                         : "region",
             inputs->count == 1 ? "" : "s", work.amount ? work.amount : "");
    work.amount = amount;
    work.rows = work.rows ? work.rows : inputs->count;
    work.skipped = clift_samples_skipped_count(inputs->rows);
    work.other_inputs = others;
    work.files = files;
    work.write_lists = write_lists;
    work.advise = advise;
    work.compute = compute;
    work.context = &w;
    status = clift_work_run(job, &work, err);
done:
    free(others);
    free(files);
    return status;
}

clift_status clift_compute_windows(const clift_job *job, const clift_dna_inputs *inputs,
                                   const clift_engine *engine, clift_block block, clift_error *err)
{
    const clift_status status = clift_engine_compute(engine, block.worker, block.count, err);
    for (int row = 0; !status && row < block.count; row++)
        if (!clift_engine_row_is_finite(engine, block.worker, row))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: line %" PRId64 ": the model's results overflow; check its "
                              "weights and controls",
                              job->fasta ? job->fasta : job->regions,
                              clift_samples_at(inputs->rows, block.first + row).line);
    return status;
}

void clift_advise_on_heads(const clift_job *job, int task, bool per_strand)
{
    const clift_observer *observer = &job->observer;
    const clift_model_info *info = &job->model->info;

    if (info->kind == CLIFT_MODEL_CHROMBPNET_FULL)
        clift_log(observer, CLIFT_WARNING,
                  "this is a full ChromBPNet model, so the scores include the enzyme's bias; "
                  "the one to explain is its no-bias part, chrombpnet_nobias.h5");
    if (info->tasks > 1)
        clift_log(observer, CLIFT_NOTE, "explaining task %d of %d, counted from 0; see --task",
                  task, info->tasks);
    if (info->counts_per_task > 1 && !per_strand)
        clift_log(observer, CLIFT_NOTE,
                  "the model has a count for each strand; if it was trained with "
                  "--orig-multi-loss, give --per-strand");
}
