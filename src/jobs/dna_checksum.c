/* The checksum by which a job on DNA recognises its input. */
#include "base/crc32c.h"
#include "jobs/dna_job.h"

/* A bigWig begins with the offsets of its parts and a summary of all its values, so its start is
 * enough to identify it. */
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

clift_status clift_work_add_dna(clift_work *work, const clift_dna_inputs *inputs,
                                const char *skipped_list, clift_error *err)
{
    const size_t length = inputs->model->info.sequence_length;
    uint8_t *bases = clift_allocate(&work->memory, length, 1);
    clift_status status = bases ? CLIFT_OK : clift_out_of_memory(err);
    FILE *file;

    for (size_t i = 0; !status && i < inputs->count; i++)
        if (!(status = clift_dna_inputs_bases(inputs, i, bases, err)))
            work->input_crc = clift_crc32c(work->input_crc, bases, length);
    for (size_t i = 0; i < inputs->tracks.count; i++) {
        work->input_crc = add_track(work->input_crc, &inputs->tracks.tracks[i]);
        clift_work_add_input(work, inputs->tracks.tracks[i].path);
    }
    if (status || (status = clift_lists_add(&work->lists, skipped_list, &file, err)))
        return status;
    return clift_samples_write_skipped(inputs->samples, file, err);
}
