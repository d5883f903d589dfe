#include "legacy/legacy_run.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "legacy/bigwigs.h"
#include "model/model.h"
#include "run/workspace.h"

static const char ROWS[] = "rows.bed";

clift_file_name clift_name_file(const char *format, ...)
{
    clift_file_name name;
    va_list values;
    va_start(values, format);
    vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    return name;
}

static void log_message(void *context, clift_severity severity, const char *line)
{
    const clift_front *front = context;
    if (front->log)
        fprintf(front->log, "%s%s\n", severity == CLIFT_WARNING ? "warning: " : "", line);
    clift_tell(&front->given->observer, severity, "%s", line);
}

static bool pass_on_progress(void *context, const char *activity, size_t done, size_t total)
{
    const clift_observer *observer = &((const clift_front *)context)->given->observer;
    return !observer->progress || observer->progress(observer->context, activity, done, total);
}

/* The working folder is outside any dated subfolder, where the next run would not find it. */
static clift_status make_folders(clift_front *front, clift_error *err)
{
    const char *output = front->given->output, *subfolder = front->options->subfolder;
    front->path = subfolder ? clift_join_path(output, subfolder) : strdup(output);
    front->work =
        clift_join_path(output, clift_name_file("%s" CLIFT_INTERIM_SUFFIX, front->stem.text).text);
    if (!front->path || !front->work || !(front->rows = clift_join_path(front->work, ROWS)))
        return clift_out_of_memory(err);
    front->is_resumed = access(front->work, F_OK) == 0;
    clift_status status;
    if ((status = clift_make_folders(front->work, &front->made_from, err)) ||
        (status = clift_folder_open_staged(front->path, front->work, &front->folder, err)))
        return status;
    return clift_folder_scratch(front->folder, &front->skipped, err);
}

clift_status clift_front_open(clift_front *front, const clift_job *job,
                              const clift_legacy_options *options, const char *stem,
                              const char *log, clift_error *err)
{
    clift_status status;

    if (!job->model || !job->genome || !job->output)
        return clift_fail(err, CLIFT_EINVAL, "a job needs a model, a genome and an output folder");
    if (!job->model->info.profile_length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has no profile and counts heads; clift shap and clift predict take "
                          "such models",
                          job->model->path);
    *front = (clift_front){.given = job,
                           .options = options,
                           .model = &job->model->info,
                           .stem = clift_name_file("%s", stem)};
    if ((status = clift_genome_open(job->genome, &front->genome, err)) ||
        (options->chrom_sizes &&
         (status = clift_contigs_from_sizes(&front->sizes, options->chrom_sizes, err))) ||
        (status = make_folders(front, err)) ||
        (log && (status = clift_folder_stream(front->folder, log, &front->log, err))))
        return status;
    front->peaks.genome = front->genome;
    front->job = (clift_job){.model = job->model,
                             .device = job->device,
                             .genome = job->genome,
                             .regions = front->rows,
                             .input_data = job->input_data,
                             .output = front->work,
                             .arguments = job->arguments,
                             .observer = {log_message, pass_on_progress, front}};
    if (job->input_data && front->model->input_count == 1)
        front->job.input_data = NULL; /* the tools pass over controls that a model does not take */
    return CLIFT_OK;
}

clift_status clift_front_read(clift_front *front, const char *path, clift_error *err)
{
    const size_t first = front->peaks.count;
    const clift_status status = clift_peaks_read(&front->peaks, path, err);
    if (!status)
        clift_peaks_keep_on(&front->peaks, first, front->options->chroms,
                            front->options->chrom_count);
    return status;
}

void clift_front_drop_unfit(clift_front *front, size_t first)
{
    const int length = front->job.edge == CLIFT_EDGE_PAD ? 0 : front->model->sequence_length;
    front->skipped_count += clift_peaks_drop_unfit(&front->peaks, first, length, front->skipped);
}

static clift_status report_choice(const clift_front *front, clift_error *err)
{
    const size_t skipped = front->skipped_count, kept = front->peaks.count;
    const clift_file_name name = clift_name_file("%s.skipped.tsv", front->stem.text);
    FILE *list;

    if (skipped > kept)
        return clift_fail(err, CLIFT_EINVAL,
                          "%zu of %zu regions are on unknown contigs or too near an end; they are "
                          "probably for another assembly than %s",
                          skipped, skipped + kept, front->job.genome);
    if (!kept)
        return clift_fail(err, CLIFT_EINVAL, "no region is among the chosen chromosomes or rows");
    for (size_t i = 0; i < front->options->chrom_count; i++)
        if (clift_genome_find(front->genome, front->options->chroms[i]) < 0)
            clift_tell(&front->job.observer, CLIFT_WARNING, "%s is chosen, but is not in %s",
                       front->options->chroms[i], front->job.genome);
    if (front->peaks.renamed)
        clift_tell(&front->job.observer, CLIFT_NOTE,
                   "the regions name contigs otherwise than the genome, with or without \"chr\"");
    if (!skipped)
        return CLIFT_OK;
    clift_tell(&front->job.observer, CLIFT_WARNING, "%zu of %zu regions are skipped; %s lists them",
               skipped, skipped + kept, name.text);
    const clift_status status = clift_folder_stream(front->folder, name.text, &list, err);
    if (status)
        return status;
    fputs("line\trow\treason\n", list);
    if (ferror(front->skipped) || fseek(front->skipped, 0, SEEK_SET) ||
        !clift_copy_stream(front->skipped, list))
        return clift_write_failed(front->path, name.text, errno, err);
    return CLIFT_OK;
}

static clift_status write_rows(const clift_front *front, clift_error *err)
{
    clift_folder *work;
    FILE *rows;
    clift_status status = clift_folder_open(front->work, &work, err);
    if (!status && !(status = clift_folder_stream(work, ROWS, &rows, err))) {
        clift_peaks_write(&front->peaks, 0, rows);
        status = clift_folder_publish(work, err);
    }
    clift_folder_free(work);
    return status;
}

clift_status clift_front_run(clift_front *front, clift_front_job *run, const void *options,
                             bool tracks, clift_error *err)
{
    clift_status status;
    if ((status = report_choice(front, err)) ||
        (status = clift_front_check_sizes(front, tracks, err)) || (status = write_rows(front, err)))
        return status;
    /* The tools replace what an earlier run left. Not at once, as it may be this job's results. */
    status = run(&front->job, options, err);
    front->job.overwrite = status == CLIFT_EINVAL && front->is_resumed;
    return front->job.overwrite ? run(&front->job, options, err) : status;
}

clift_status clift_front_shap(const clift_job *job, const void *options, clift_error *err)
{
    return clift_shap_job(job, options, err);
}

clift_status clift_front_predict(const clift_job *job, const void *options, clift_error *err)
{
    return clift_predict_job(job, options, err);
}

clift_status clift_front_open_result(const clift_front *front, const char *name,
                                     clift_h5_input **out, clift_error *err)
{
    char *path = clift_join_path(front->work, name);
    *out = NULL;
    const clift_status status =
        path ? clift_h5_input_open(path, out, err) : clift_out_of_memory(err);
    free(path);
    return status;
}

/* A link leaves the job's results in place should publishing fail. Not every disk has links. */
clift_status clift_front_adopt(const clift_front *front, const char *from, const char *name,
                               clift_error *err)
{
    const char *staged;
    char *path = clift_join_path(front->work, from);
    clift_status status =
        path ? clift_folder_stage(front->folder, name, &staged, err) : clift_out_of_memory(err);
    if (!status && link(path, staged) && rename(path, staged))
        status = clift_write_failed(front->path, name, errno, err);
    free(path);
    return status;
}

clift_status clift_front_list_peaks(const clift_front *front, const char *name, int window,
                                    clift_error *err)
{
    char *path = clift_join_path(front->path, name);
    FILE *list;
    clift_status status;

    if (!path)
        status = clift_out_of_memory(err);
    else if (clift_is_same_file(path, front->given->regions))
        status = clift_fail(err, CLIFT_EINVAL,
                            "the results would replace %s, which is an input; write them elsewhere",
                            path);
    else if (!(status = clift_folder_stream(front->folder, name, &list, err)))
        clift_peaks_write(&front->peaks, window, list);
    free(path);
    return status;
}

clift_status clift_front_record(const clift_front *front, const char *name, clift_error *err)
{
    FILE *record;
    if (!front->options->config)
        return CLIFT_OK;
    const clift_status status = clift_folder_stream(front->folder, name, &record, err);
    if (!status)
        fputs(front->options->config, record);
    return status;
}

static void remove_leftovers(const clift_front *front)
{
    char *stale =
        clift_join_path(front->path, clift_name_file("%s.skipped.tsv", front->stem.text).text);
    if (stale && !front->skipped_count)
        unlink(stale);
    free(stale);
    clift_remove_tree(front->work);
}

clift_status clift_front_finish(clift_front *front, clift_status status, clift_error *err)
{
    if (!status && !(status = clift_folder_publish(front->folder, err)))
        clift_tell(&front->given->observer, CLIFT_NOTE, "the results are in %s", front->path);
    if (front->skipped)
        fclose(front->skipped);
    clift_folder_free(front->folder);
    if (!status) {
        remove_leftovers(front);
    } else if (front->rows) { /* the folder goes too, unless it holds saved work */
        unlink(front->rows);
        clift_unmake_folders(front->work, front->made_from);
    }
    clift_contigs_release(&front->sizes);
    clift_peaks_release(&front->peaks);
    clift_genome_close(front->genome);
    free(front->rows);
    free(front->work);
    free(front->path);
    return status;
}
