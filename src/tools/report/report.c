/* Finds what kind of run a folder holds, and writes its report. */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "run/workspace.h"
#include "tools/report/annotations.h"
#include "tools/report/report.h"

/* bpnet-shap writes no record, so this builds one from its files. */
static clift_status record_of_bpnet_shap(const char *folder, json_t **record, clift_error *err)
{
    static const char *const NAMES[] = {"counts_scores.h5", "profile_scores.h5",
                                        "peaks_valid_scores.bed"};
    json_t *files = json_array();
    clift_status status = CLIFT_OK;

    for (size_t i = 0; !status && i < CLIFT_COUNT(NAMES); i++) {
        bool found;
        status = clift_path_find(clift_path_in(folder, NAMES[i]).text, &found, err);
        if (found)
            files = clift_json_append(files, json_string(NAMES[i]));
    }
    *record = json_pack("{ss ss so}", "command", "shap", "tool", "bpnet-shap", "files", files);
    return *record ? status : clift_out_of_memory(err);
}

static clift_status load_record(const char *folder, const clift_observer *observer, json_t **record,
                                clift_error *err)
{
    const clift_path_kind kind = clift_path_probe("%s", folder);
    if (kind != CLIFT_PATH_FOLDER)
        return clift_fail(err, CLIFT_EIO, "cannot open the folder %s: %s", folder,
                          strerror(kind < CLIFT_PATH_FILE ? errno : ENOTDIR));
    bool has_unfinished_work;
    clift_status status;
    if ((status = clift_path_find(clift_path_in(folder, CLIFT_WORKSPACE).text, &has_unfinished_work,
                                  err)) ||
        (status = clift_record_load(folder, CLIFT_RECORD, record, err)))
        return status;
    if (*record) {
        if (has_unfinished_work)
            clift_log(observer, CLIFT_WARNING,
                      "%s also holds unfinished work; the report is of the run before it", folder);
        return clift_record_check_format(*record, folder, err);
    }
    if (has_unfinished_work)
        return clift_fail(err, CLIFT_EINVAL,
                          "the run in %s is unfinished; let it end or run its command again, and "
                          "if it has shards, run clift merge",
                          folder);
    if (!(status = record_of_bpnet_shap(folder, record, err)) &&
        !clift_record_lists(*record, "peaks_valid_scores.bed"))
        return clift_fail(err, CLIFT_EINVAL,
                          "%s holds no finished run of clift or bpnet-shap: it has no " CLIFT_RECORD
                          "; name the run's output folder. The files of bpnet-predict, "
                          "chrombpnet and variant-scorer have no report",
                          folder);
    return status;
}

/* The suffix is required so that a typo cannot replace a result. */
static clift_status name_page(const char *output, clift_path *path, clift_error *err)
{
    const char *suffix = strrchr(output, '.');
    const clift_path_kind kind = clift_path_probe("%s", output);
    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_read_failed(output, errno, err);
    if ((*output && output[strlen(output) - 1] == '/') || kind == CLIFT_PATH_FOLDER)
        return clift_path_set(path, output, "report.html", err);
    if (!suffix || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0))
        return clift_fail(err, CLIFT_EINVAL, "the output \"%s\" is neither a folder nor *.html",
                          output);
    return clift_path_set(path, "", output, err);
}

static clift_status open_page(const char *path, clift_folder **folder, FILE **file,
                              clift_error *err)
{
    const char *slash = strrchr(path, '/');
    char *parent = slash ? strndup(path, slash + 1 - path) : strdup(".");
    const clift_status status =
        parent ? clift_folder_open(parent, folder, err) : clift_out_of_memory(err);
    free(parent);
    return status ? status : clift_folder_stream(*folder, slash ? slash + 1 : path, file, err);
}

static json_t *start_content(const char *folder, json_t *record)
{
    char *whole = realpath(folder, NULL);
    json_t *content = json_pack("{sO so}", "run", record, "folder",
                                clift_json_text(whole ? strrchr(whole, '/') + 1 : folder));
    free(whole);
    return content;
}

static clift_status check_annotations(const json_t *record,
                                      const clift_report_annotations *annotations, clift_error *err)
{
    const char *job =
        clift_json_member_text(record, json_object_get(record, "job") ? "job" : "command");

    if ((annotations->signal_count || annotations->hit_count) &&
        fnmatch("@(predict|shap|ism)", job, FNM_EXTMATCH))
        return clift_fail(err, CLIFT_EINVAL,
                          "`signal` and `hits` are drawn along the regions of predict, shap and "
                          "ism, but this is a run of %s; leave them out",
                          job);
    if (annotations->motifs && fnmatch("@(shap|ism|variants)", job, FNM_EXTMATCH))
        return clift_fail(err, CLIFT_EINVAL,
                          "`motifs` names the logos of shap, ism and variants, but this is a run "
                          "of %s; leave it out",
                          job);
    return CLIFT_OK;
}

static clift_status annotate(const clift_report *report, const clift_motif_set *motifs,
                             clift_error *err)
{
    const clift_report_annotations *annotations = report->annotations;
    clift_status status =
        clift_add_signals(report, annotations->signals, annotations->signal_count, err);
    for (size_t i = 0; !status && i < annotations->hit_count; i++)
        status = clift_add_hits(report, annotations->hits[i], err);
    return status || !motifs->count ? status : clift_name_logos(report, motifs, err);
}

clift_status clift_report_on_run(clift_job_types types, const char *folder,
                                 const clift_report_options *options,
                                 const clift_report_annotations *annotations, clift_error *err)
{
    clift_allocations memory = {0};
    clift_motif_set motifs = {0};
    clift_report report = {
        .folder = folder, .options = options, .annotations = annotations, .memory = &memory};
    const clift_job_type *type;
    clift_folder *output = NULL;
    json_t *record = NULL;
    clift_path path;
    FILE *file;
    clift_status status;

    if ((status = load_record(folder, &options->observer, &record, err)) ||
        (status = clift_find_job_type(types, record, folder, &type, err)) ||
        (status = check_annotations(record, annotations, err)) ||
        (annotations->motifs &&
         (status = clift_motif_set_read(annotations->motifs, &options->observer, &motifs, err))) ||
        (status = clift_selection_create(options, &report.selection, err)) ||
        (status = name_page(options->output ? options->output : folder, &path, err)) ||
        /* From here on there is something to clean up, so the observer must be able to stop us. */
        (status = clift_log_progress(&options->observer, "starting", 0, 1, err)) ||
        (status = open_page(path.text, &output, &file, err)))
        goto done;
    report.run = record;
    if (!(report.content = start_content(folder, record)))
        status = clift_out_of_memory(err);
    else if (!type->report)
        status = clift_fail(err, CLIFT_EINVAL, "%s: a run of %s has no report", folder, type->name);
    else if (!(status = type->report(&report, err)) &&
             !(status = annotate(&report, &motifs, err)) &&
             !(status = clift_write_page(report.content, file, err)) &&
             !(status = clift_folder_publish(output, err)))
        clift_log(&options->observer, CLIFT_NOTE, "wrote %s", path.text);
done:
    json_decref(report.content);
    clift_motif_set_release(&motifs);
    clift_folder_free(output);
    clift_allocations_release(&memory);
    clift_selection_free(report.selection);
    json_decref(record);
    return status;
}
