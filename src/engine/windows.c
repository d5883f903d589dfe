#include "clift/windows.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/sized_options.h"
#include "engine/dna_inputs.h"

struct clift_windows {
    clift_dna_inputs inputs;
};

/* There is no folder for skipped.tsv, so the warning quotes its first row. */
static clift_status warn_of_skipped(const clift_dna_inputs *inputs, const clift_observer *observer,
                                    clift_error *err)
{
    const size_t skipped = clift_samples_skipped_count(inputs->samples);
    char *table = NULL;
    size_t size;

    if (!skipped)
        return CLIFT_OK;
    FILE *file = open_memstream(&table, &size);
    clift_status status = file ? clift_samples_write_skipped(inputs->samples, file, err) : CLIFT_OK;
    if (!file || fclose(file))
        status = clift_out_of_memory(err);
    if (!status) {
        /* After the header come the line's number, its text and the reason, between tabs. */
        const char *line = strchr(table, '\n') + 1, *text = strchr(line, '\t') + 1;
        const char *reason = strchr(text, '\t') + 1;
        clift_log(observer, CLIFT_WARNING,
                  "skipping %zu of %zu windows, the first at line %.*s (%.*s): %.*s", skipped,
                  skipped + inputs->count, (int)(text - 1 - line), line, (int)(reason - 1 - text),
                  text, (int)strcspn(reason, "\n"), reason);
    }
    free(table);
    return status;
}

static clift_status open_inputs(const clift_job *job, const clift_windows_options *options,
                                clift_dna_inputs *inputs, clift_error *err)
{
    const clift_smoothed_counts smoothed_counts =
        options->for_deepshap ? CLIFT_SMOOTHED_COUNTS_ZERO : CLIFT_SMOOTHED_COUNTS_SUMMED;
    clift_status status;

    if (!job->genome || !job->regions)
        return clift_fail(err, CLIFT_EINVAL, "windows need both `genome` and `regions`");
    if (options->tile < 0)
        return clift_fail(err, CLIFT_EINVAL, "`tile` must not be negative");
    *inputs = (clift_dna_inputs){
        .tile = options->tile, .centre = options->centre, .stranded = options->stranded};
    if ((status = clift_dna_inputs_open(job, smoothed_counts, inputs, err)))
        return status;
    clift_log_centring(&job->observer, job->regions,
                       &clift_samples_summary(inputs->samples)->centring);
    if (inputs->controls && clift_controls_notice(inputs->controls))
        clift_log(&job->observer, CLIFT_WARNING, "%s", clift_controls_notice(inputs->controls));
    if (clift_samples_notice(inputs->samples))
        clift_log(&job->observer, CLIFT_NOTE, "%s", clift_samples_notice(inputs->samples));
    return warn_of_skipped(inputs, &job->observer, err);
}

clift_status clift_windows_open(const clift_job *job, const clift_windows_options *given,
                                clift_windows **out, clift_error *err)
{
    clift_windows_options options;
    clift_status status = clift_copy_sized_options(&options, sizeof options, given, err);

    if (!(*out = status ? NULL : calloc(1, sizeof **out)))
        return status ? status : clift_out_of_memory(err);
    if ((status = open_inputs(job, &options, &(*out)->inputs, err))) {
        clift_windows_close(*out);
        *out = NULL;
    }
    return status;
}

void clift_windows_close(clift_windows *windows)
{
    if (windows)
        clift_dna_inputs_release(&windows->inputs);
    free(windows);
}

size_t clift_windows_count(const clift_windows *windows)
{
    return windows->inputs.count;
}

void clift_windows_describe(const clift_windows *windows, size_t index, clift_window_info *info)
{
    const clift_sample sample = clift_samples_at(windows->inputs.samples, index);
    *info = (clift_window_info){sample.name, sample.start, sample.row, sample.is_reversed};
}

/* The caller's arrays serve as one large batch. */
clift_status clift_windows_read(const clift_windows *windows, bool other_strand, void **inputs,
                                clift_error *err)
{
    const clift_dna_inputs *dna = &windows->inputs;
    clift_batch batch = {.inputs = inputs, .bases = inputs[dna->model->sequence_input]};

    if (dna->count > INT_MAX)
        return clift_fail(err, CLIFT_EINVAL, "at most %d windows can be read at once", INT_MAX);
    const clift_status status = clift_dna_inputs_load(dna, 0, (int)dna->count, &batch, err);
    if (!status && other_strand)
        clift_dna_inputs_reverse_complement(dna, &batch);
    return status;
}
