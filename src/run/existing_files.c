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
#include "run/record.h"

static bool is_result(clift_job_types types, const char *name)
{
    bool found = strcmp(name, CLIFT_RECORD) == 0;
    for (; *types; types++)
        found |= fnmatch((*types)->results, name, FNM_EXTMATCH) == 0;
    return found;
}

/* Null at the end, and for a folder that could not be opened. */
static const char *next_result(clift_job_types types, DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_result(types, entry->d_name))
            return entry->d_name;
    return NULL;
}

static bool is_path_of(const char *path, const struct stat *file)
{
    struct stat target;
    return path && stat(path, &target) == 0 && target.st_dev == file->st_dev &&
           target.st_ino == file->st_ino;
}

static bool is_input(const clift_work *work, const struct stat *file)
{
    const clift_job *job = work->job;
    const char *const paths[] = {job->genome, job->regions, job->fasta, job->input_data};
    bool found = false;
    for (size_t i = 0; i < CLIFT_COUNT(paths); i++)
        found |= is_path_of(paths[i], file);
    for (int fold = 0; fold < job->model->info.fold_count; fold++)
        found |= is_path_of(job->model->folds[fold]->info.path, file);
    for (int i = 0; i < work->input_count; i++)
        found |= is_path_of(work->inputs[i], file);
    return found;
}

clift_status clift_protect_inputs(clift_job_types types, const clift_work *work, clift_error *err)
{
    DIR *folder = opendir(work->job->output);
    clift_status status = CLIFT_OK;
    struct stat file;

    for (const char *name; !status && (name = next_result(types, folder));)
        if (fstatat(dirfd(folder), name, &file, AT_SYMLINK_NOFOLLOW) == 0 && is_input(work, &file))
            status = clift_fail(err, CLIFT_EINVAL,
                                "%s in the output folder %s is an input, and a result could "
                                "replace it; choose another folder, or rename the file",
                                name, work->job->output);
    if (folder)
        closedir(folder);
    return status;
}

clift_status clift_protect_existing_files(clift_job_types types, const char *folder,
                                          clift_error *err)
{
    DIR *listing = opendir(folder);
    const char *name = next_result(types, listing);
    const clift_status status =
        name ? clift_fail(err, CLIFT_EINVAL,
                          "%s already holds %s, which a result could replace; choose another "
                          "folder, or give `overwrite`",
                          folder, name)
             : CLIFT_OK;
    if (listing)
        closedir(listing);
    return status;
}

/* Null for an entry that is not a plain file name, since it could lead out of the folder. */
static const char *listed_name(const json_t *list, size_t index)
{
    const char *name = json_string_value(json_array_get(list, index));
    return name && !strchr(name, '/') ? name : NULL;
}

bool clift_has_listed_files(const char *folder, const json_t *record, const char *key)
{
    const json_t *list = json_object_get(record, key);
    bool all = json_is_array(list);
    for (size_t i = 0; all && i < json_array_size(list); i++)
        all = listed_name(list, i) && clift_path_exists("%s/%s", folder, listed_name(list, i));
    return all;
}

static void delete_listed(const char *folder, const json_t *list, const clift_folder *kept)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = listed_name(list, i);
        char *path = name ? clift_join_path(folder, name) : NULL;
        if (path && !clift_folder_has_claimed(kept, name))
            unlink(path);
        free(path);
    }
}

void clift_remove_replaced_results(clift_job_types types, const char *folder,
                                   const json_t *replaced, const clift_folder *published,
                                   const clift_observer *observer)
{
    delete_listed(folder, json_object_get(replaced, "files"), published);
    delete_listed(folder, json_object_get(replaced, "tracks"), published);

    DIR *listing = opendir(folder);
    for (const char *name; (name = next_result(types, listing));)
        if (!clift_folder_has_claimed(published, name))
            clift_log(observer, CLIFT_WARNING,
                      "%s was in the folder before, and run.json does not describe it", name);
    if (listing)
        closedir(listing);

    if (replaced && clift_path_exists("%s/report.html", folder))
        clift_log(observer, CLIFT_WARNING,
                  "%s/report.html shows the results that were replaced; run clift report again",
                  folder);
}
