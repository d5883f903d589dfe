#include "jobs/footprint/motif_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

clift_status clift_motif_job_open(clift_motif_job *job, clift_work *work, const char *path,
                                  clift_error *err)
{
    const clift_model *model = work->job->model;
    const clift_motif_set *set = &job->motifs;
    clift_status status;

    if (!path || work->job->bigwig)
        return clift_fail(err, CLIFT_EINVAL, "this job needs a file of motifs, and has no tracks");
    if ((status = clift_model_check_dna(model, err)) ||
        (status = clift_input_cache_motifs(work->context.inputs, path, &work->job->observer,
                                           &job->motifs, err)))
        return status;
    for (const clift_motif *motif = set->motifs; motif < set->motifs + set->count; motif++)
        if (motif->length > (size_t)model->info.sequence_length)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s: the motif %s has %zu bases, but the model reads %d", path,
                              motif->name, motif->length, model->info.sequence_length);
    clift_work_add_input(work, path);
    return CLIFT_OK;
}

clift_status clift_motif_job_start(clift_motif_job *job, clift_work *work, clift_engine_setup setup,
                                   clift_error *err)
{
    const clift_status status =
        clift_dna_job_open(&job->dna, work, CLIFT_SMOOTHED_COUNTS_SUMMED, err);
    return status ? status : clift_dna_job_start(&job->dna, work, setup, err);
}

void clift_motif_job_log_inputs(const clift_motif_job *job)
{
    clift_dna_job_log_inputs(&job->dna);
    if (job->both_strands)
        clift_dna_inputs_log_reversal(&job->dna.inputs, &job->dna.job->observer);
}

void *clift_motif_job_scratch(const void *state, clift_allocations *memory)
{
    const clift_motif_job *job = state;
    const size_t samples = job->dna.engine->batch_size;
    const size_t length = job->dna.job->model->info.sequence_length;
    clift_motif_scratch *scratch = clift_allocate(memory, 1, sizeof *scratch);

    if (scratch)
        *scratch = (clift_motif_scratch){
            .background = clift_allocate(memory, samples, length),
            .edited = clift_allocate(memory, 1, length),
            .notes = clift_allocate(memory, samples * job->noted_floats, sizeof(float)),
            .work = clift_allocate(memory, job->work_floats, sizeof(float))};
    return scratch;
}

clift_status clift_motif_job_compute(void *state, clift_block block, clift_error *err)
{
    const clift_motif_job *job = state;
    const clift_batch *batch = clift_dna_job_batch(&job->dna, block);
    const size_t floats = block.count * job->noted_floats;
    const size_t length = job->dna.job->model->info.sequence_length;
    clift_motif_scratch *scratch = block.scratch;
    clift_status status;

    memset(scratch->notes, 0, floats * sizeof *scratch->notes);
    for (int strand = 0; strand <= job->both_strands; strand++) {
        if ((status = clift_dna_job_load(&job->dna, block, err)))
            return status;
        if ((scratch->reverse = strand))
            clift_dna_inputs_reverse_complement(&job->dna.inputs, batch);
        memcpy(scratch->background, batch->bases, block.count * length);
        if ((status = job->measure(state, block, err)))
            return status;
    }
    fwrite(scratch->notes, sizeof *scratch->notes, floats, block.notes);
    return CLIFT_OK;
}

/* Until the end, `means` holds sums, and `errors` Welford's sums of squared deviations. */
clift_status clift_average_notes(const clift_finish *finish, size_t count, double *means,
                                 double *errors, clift_error *err)
{
    const double samples = (double)finish->samples;
    float *values = calloc(count, sizeof *values);
    clift_status status = values ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t done = 0; !status && done < finish->samples; done++) {
        if (!(status =
                  clift_log_progress(finish->observer, "averaging", done, finish->samples, err)))
            status = clift_read_notes(finish, values, count * sizeof *values, err);
        for (size_t i = 0; errors && done && i < count; i++) {
            const double deviation = values[i] - means[i] / (double)done;
            errors[i] += deviation * deviation * (double)done / (double)(done + 1);
        }
        for (size_t i = 0; i < count; i++)
            means[i] += values[i];
    }
    for (size_t i = 0; i < count; i++) {
        means[i] /= samples;
        if (errors)
            errors[i] = samples > 1 ? sqrt(errors[i] / (samples - 1) / samples) : NAN;
    }
    free(values);
    return status;
}
