#include "run/existing_files.h"

#include <errno.h>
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

/* Lists the files that have such names. */
static clift_status list_results(clift_job_types types, const char *folder, clift_listing *results,
                                 clift_error *err)
{
    const clift_status status = clift_list_folder(folder, NULL, alphasort, results, err);
    const int count = results->count;

    results->count = 0;
    for (int i = 0; i < count; i++)
        if (is_result(types, results->entries[i]->d_name))
            results->entries[results->count++] = results->entries[i];
        else
            free(results->entries[i]);
    return status;
}

static clift_status find_input(const clift_work *work, const char *path, bool *found,
                               clift_error *err)
{
    const clift_job *job = work->job;
    const char *const paths[] = {job->genome, job->regions, job->fasta, job->input_data};
    clift_status status = CLIFT_OK;

    for (size_t i = 0; !status && !*found && i < CLIFT_COUNT(paths); i++)
        status = clift_paths_match(paths[i], path, found, err);
    for (int fold = 0; !status && !*found && fold < job->model->info.fold_count; fold++)
        status = clift_paths_match(job->model->folds[fold]->info.path, path, found, err);
    for (int i = 0; !status && !*found && i < work->input_count; i++)
        status = clift_paths_match(work->inputs[i], path, found, err);
    return status;
}

static clift_status protect_input(const clift_work *work, const char *name, clift_error *err)
{
    const clift_path path = clift_path_in(work->job->output, name);
    struct stat info;
    bool is_input = false;

    if (lstat(path.text, &info))
        return errno == ENOENT ? CLIFT_OK : clift_read_failed(path.text, errno, err);
    /* Replacing a link leaves what it leads to. */
    const clift_status status =
        S_ISLNK(info.st_mode) ? CLIFT_OK : find_input(work, path.text, &is_input, err);
    if (!is_input)
        return status;
    return clift_fail(err, CLIFT_EINVAL,
                      "%s in the output folder %s is an input, and a result could replace it; "
                      "choose another folder, or rename the file",
                      name, work->job->output);
}

clift_status clift_protect_inputs(clift_job_types types, const clift_work *work, clift_error *err)
{
    clift_listing results;
    clift_status status = list_results(types, work->job->output, &results, err);

    for (int i = 0; !status && i < results.count; i++)
        status = protect_input(work, results.entries[i]->d_name, err);
    clift_listing_free(&results);
    return status;
}

clift_status clift_protect_existing_files(clift_job_types types, const char *folder,
                                          clift_error *err)
{
    clift_listing results;
    clift_status status = list_results(types, folder, &results, err);

    if (results.count)
        status = clift_fail(err, CLIFT_EINVAL,
                            "%s already holds %s, which a result could replace; choose another "
                            "folder, or give `overwrite`",
                            folder, results.entries[0]->d_name);
    clift_listing_free(&results);
    return status;
}

/* Null for an entry that is not a plain file name, since it could lead out of the folder. */
static const char *listed_name(const json_t *list, size_t index)
{
    const char *name = json_string_value(json_array_get(list, index));
    return name && !strchr(name, '/') ? name : NULL;
}

clift_status clift_find_listed_files(const char *folder, const json_t *record, const char *key,
                                     bool *all, clift_error *err)
{
    const json_t *list = json_object_get(record, key);
    clift_status status = CLIFT_OK;

    *all = json_is_array(list);
    for (size_t i = 0; *all && i < json_array_size(list); i++)
        if ((*all = listed_name(list, i) != NULL))
            status = clift_path_find(clift_path_in(folder, listed_name(list, i)).text, all, err);
    return status;
}

static void delete_listed(const char *folder, const json_t *list, const clift_folder *kept)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = listed_name(list, i);
        if (name && !clift_folder_has_claimed(kept, name))
            unlink(clift_path_in(folder, name).text);
    }
}

void clift_remove_replaced_results(clift_job_types types, const char *folder,
                                   const json_t *replaced, const json_t *record,
                                   const clift_folder *published, const clift_observer *observer)
{
    clift_listing results;
    clift_error err;
    bool has_report = false;

    delete_listed(folder, json_object_get(replaced, "files"), published);
    delete_listed(folder, json_object_get(replaced, "tracks"), published);
    if (list_results(types, folder, &results, &err) ||
        (replaced && clift_path_find(clift_path_in(folder, "report.html").text, &has_report, &err)))
        clift_log(observer, CLIFT_WARNING, "%s; files of an earlier run may be left", err.message);
    for (int i = 0; i < results.count; i++)
        if (!clift_folder_has_claimed(published, results.entries[i]->d_name))
            clift_log(observer, CLIFT_WARNING,
                      "%s was in the folder before, and run.json does not describe it",
                      results.entries[i]->d_name);
    clift_listing_free(&results);
    if (json_object_get(replaced, CLIFT_EXPLAINED) && !json_object_get(record, "explain_top"))
        clift_log(observer, CLIFT_WARNING,
                  "%s/%s is from an earlier run, so the report will not use it; give `explain_top` "
                  "to bring it up to date",
                  folder, CLIFT_EXPLAINED);
    if (has_report)
        clift_log(observer, CLIFT_WARNING,
                  "%s/report.html shows the results that were replaced; run clift report again",
                  folder);
}
