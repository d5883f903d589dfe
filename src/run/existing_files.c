#include "run/existing_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "model/model.h"

static const char *const RESULTS[] = {
    "@(run.json|regions.bed|skipped.tsv|contigs.tsv)",
    "*_@(scores|ism).@(h5|bw)",
    "predicted.h5",
    "predictions?(_+([0-9])).@(h5|tsv|bw)",
    "@(variant|peak)_@(scores|predictions)*.@(tsv|h5)",
    "footprints.@(h5|svg)",
    "@(embeddings.h5|metrics.json)",
};

/* Null at the end, and for a folder that could not be opened. */
static const char *next_result(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        for (size_t i = 0; i < CLIFT_COUNT(RESULTS); i++)
            if (fnmatch(RESULTS[i], entry->d_name, FNM_EXTMATCH) == 0)
                return entry->d_name;
    return NULL;
}

static bool leads_to(const char *path, const struct stat *file)
{
    struct stat target;
    return path && stat(path, &target) == 0 && target.st_dev == file->st_dev &&
           target.st_ino == file->st_ino;
}

static bool is_input(const clift_job *job, const char *const *others, const struct stat *file)
{
    const char *const paths[] = {job->genome, job->regions, job->fasta, job->input_data};
    bool found = false;
    for (size_t i = 0; i < CLIFT_COUNT(paths); i++)
        found |= leads_to(paths[i], file);
    for (int fold = 0; fold < job->model->info.fold_count; fold++)
        found |= leads_to(job->model->folds[fold]->path, file);
    for (; others && *others; others++)
        found |= leads_to(*others, file);
    return found;
}

clift_status clift_protect_inputs(const clift_job *job, const char *const *others, clift_error *err)
{
    DIR *folder = opendir(job->output);
    clift_status status = CLIFT_OK;
    struct stat file;

    for (const char *name; !status && (name = next_result(folder));)
        if (fstatat(dirfd(folder), name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            is_input(job, others, &file))
            status = clift_fail(err, CLIFT_EINVAL,
                                "%s in the output folder %s is an input, and a result could "
                                "replace it; choose another folder, or rename the file",
                                name, job->output);
    if (folder)
        closedir(folder);
    return status;
}

clift_status clift_protect_existing_files(const char *folder, clift_error *err)
{
    DIR *listing = opendir(folder);
    const char *name = next_result(listing);
    const clift_status status =
        name ? clift_fail(err, CLIFT_EINVAL,
                          "%s already holds %s, which a result could replace; choose another "
                          "folder, or give --overwrite",
                          folder, name)
             : CLIFT_OK;
    if (listing)
        closedir(listing);
    return status;
}

/* The path of a file that a record lists, to be freed; null for a name that leads elsewhere. */
static char *listed_path(const char *folder, const json_t *list, size_t index)
{
    const char *name = json_string_value(json_array_get(list, index));
    return name && !strchr(name, '/') ? clift_join_path(folder, name) : NULL;
}

bool clift_has_listed_files(const char *folder, const json_t *record, const char *key)
{
    const json_t *list = json_object_get(record, key);
    bool all = json_is_array(list);
    for (size_t i = 0; all && i < json_array_size(list); i++) {
        char *path = listed_path(folder, list, i);
        all = path && access(path, F_OK) == 0;
        free(path);
    }
    return all;
}

static void delete_listed(const char *folder, const json_t *list, const clift_folder *kept)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *path = listed_path(folder, list, i);
        if (path && !clift_folder_has_claimed(kept, json_string_value(json_array_get(list, i))))
            unlink(path);
        free(path);
    }
}

void clift_remove_replaced_results(const char *folder, const json_t *earlier,
                                   const clift_folder *published, const clift_observer *observer)
{
    delete_listed(folder, json_object_get(earlier, "files"), published);
    delete_listed(folder, json_object_get(earlier, "tracks"), published);

    DIR *listing = opendir(folder);
    for (const char *name; (name = next_result(listing));)
        if (!clift_folder_has_claimed(published, name))
            clift_log(observer, CLIFT_WARNING,
                      "%s was in the folder before, and run.json does not describe it", name);
    if (listing)
        closedir(listing);

    char *report = earlier ? clift_join_path(folder, "report.html") : NULL;
    if (report && access(report, F_OK) == 0)
        clift_log(observer, CLIFT_WARNING,
                  "%s shows the results that were replaced; run clift report again", report);
    free(report);
}
