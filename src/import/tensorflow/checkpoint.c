#include "import/tensorflow/checkpoint.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/util.h"
#include "import/model_file.h"

#define STATE_FILE "checkpoint"
#define NAME_ONE "; give the .index file of the checkpoint that you want"

/* Decodes in place a string of protobuf's text format, which starts at its quote. */
static char *unescape(char *quoted)
{
    const char quote = *quoted;
    char *to = quoted;
    if (quote != '"' && quote != '\'')
        return NULL;
    for (const char *from = quoted + 1; *from != quote;) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 4;
            continue;
        }
        from += *from == '\\';
        if (!*from)
            return NULL;
        *to++ = *from++;
    }
    *to = '\0';
    return quoted;
}

/* Points into `state`, which is overwritten; null if no checkpoint is named. */
static const char *named_in(char *state)
{
    static const char field[] = "model_checkpoint_path:";
    for (char *rest = state, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (clift_has_prefix(line, field)) {
            line += strlen(field);
            return unescape(line + strspn(line, " \t"));
        }
    }
    return NULL;
}

/* An absolute path may be from before the folder was moved, so the folder's own copy comes first.
 */
static clift_status resolve(const char *named, clift_checkpoint *found, clift_error *err)
{
    clift_finder finder = {.err = err};
    const char *name = named + strlen(named);
    while (name > named && name[-1] != '/' && name[-1] != '\\')
        name--;

    if (*named != '/' && clift_finds(&finder, "%s/%s.index", found->folder.text, named))
        found->prefix = clift_path_of("%s/%s", found->folder.text, named);
    else if (clift_finds(&finder, "%s/%s.index", found->folder.text, name))
        found->prefix = clift_path_of("%s/%s", found->folder.text, name);
    else if (*named == '/' && clift_finds(&finder, "%s.index", named))
        found->prefix = clift_path_of("%s", named);
    else if (!finder.status)
        return clift_fail(err, CLIFT_EIO, "it names %s, but the folder has no %s.index" NAME_ONE,
                          named, name);
    return finder.status;
}

static clift_status follow_state_file(clift_checkpoint *found, clift_error *err)
{
    char *state;
    clift_status status = clift_model_text_load(
        NULL, clift_path_in(found->folder.text, STATE_FILE).text, &state, err);
    if (!status) {
        const char *named = named_in(state);
        status = named ? resolve(named, found, err)
                       : clift_fail(err, CLIFT_EFORMAT, "it has no model_checkpoint_path" NAME_ONE);
    }
    free(state);
    return status ? clift_wrap(err, status, "the file \"" STATE_FILE "\"") : CLIFT_OK;
}

static int is_index(const struct dirent *entry)
{
    return fnmatch("*.index", entry->d_name, FNM_PERIOD) == 0;
}

/* Of a name that ends in a suffix, such as .index. */
static int prefix_length(const char *name)
{
    return (int)(strrchr(name, '.') - name);
}

static int length_without_step(const char *name)
{
    int length = prefix_length(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

/* `names` are in order of their numbers. */
static clift_status choose_latest(struct dirent *const *names, int count, clift_checkpoint *found,
                                  clift_error *err)
{
    const char *latest = names[count - 1]->d_name;
    const int stem = length_without_step(latest);
    for (int i = 0; i < count - 1; i++) {
        const char *other = names[i]->d_name;
        if (length_without_step(other) != stem || strncmp(other, latest, stem) != 0)
            return clift_fail(err, CLIFT_EINVAL,
                              "%s and %s are not steps of one training run" NAME_ONE, other,
                              latest);
    }
    found->prefix = clift_path_of("%s/%.*s", found->folder.text, prefix_length(latest), latest);
    return CLIFT_OK;
}

static clift_status search_folder(clift_checkpoint *found, clift_error *err)
{
    clift_listing indexes;
    clift_finder finder = {.err = err};
    if (clift_finds(&finder, "%s/" STATE_FILE, found->folder.text))
        return follow_state_file(found, err);
    if (finder.status)
        return finder.status;
    clift_status status =
        clift_list_folder(found->folder.text, is_index, versionsort, &indexes, err);
    if (!status)
        status = indexes.count ? choose_latest(indexes.entries, indexes.count, found, err)
                               : clift_fail(err, CLIFT_EFORMAT, "the folder has no .index file");
    clift_listing_free(&indexes);
    return status;
}

static bool is_part_of_checkpoint(const char *name)
{
    static const char *const patterns[] = {"*.index", "*.data-*-of-*[0-9]", "*.meta"};
    for (size_t i = 0; i < CLIFT_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

bool clift_is_checkpoint(const char *path, clift_finder *finder)
{
    clift_listing indexes;
    const clift_path_kind kind = clift_find_kind(finder, "%s", path);
    if (kind < CLIFT_PATH_FILE)
        return clift_finds(finder, "%s.index", path);
    if (kind != CLIFT_PATH_FOLDER)
        return strcmp(basename(path), STATE_FILE) == 0 || is_part_of_checkpoint(basename(path));
    if (clift_finds(finder, "%s/saved_model.pb", path) || finder->status)
        return false;
    finder->status = clift_list_folder(path, is_index, versionsort, &indexes, finder->err);
    const bool found = indexes.count;
    clift_listing_free(&indexes);
    return found || clift_finds(finder, "%s/" STATE_FILE, path);
}

clift_status clift_checkpoint_locate(const char *path, clift_checkpoint *found, clift_error *err)
{
    clift_finder finder = {.err = err};
    const clift_path_kind kind = clift_find_kind(&finder, "%s", path);
    const bool present = kind >= CLIFT_PATH_FILE, is_folder = kind == CLIFT_PATH_FOLDER;
    const char *name = basename(path);
    const size_t length = is_folder ? strlen(path) : (size_t)(name - path);

    if (finder.status)
        return finder.status;
    found->folder = clift_folder_path(path, length);
    if (is_folder)
        return search_folder(found, err);
    if (present && strcmp(name, STATE_FILE) == 0)
        return follow_state_file(found, err);
    found->prefix = clift_path_of("%.*s", present ? prefix_length(path) : (int)strlen(path), path);
    return CLIFT_OK;
}
