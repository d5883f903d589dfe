/* Folders of image files. Each folder at the top is a class, and holds its images at any depth. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "image/decoder.h"
#include "image/set.h"

typedef struct {
    const char *name;
    size_t first, end; /* its entries in the set */
    int label;
} class_folder;

typedef struct {
    clift_images *set;
    const char *root;
    clift_buffer head;
    class_folder *classes;
    int class_count;
    size_t results;   /* folders that clift has written to */
    size_t others;    /* files that are not images */
    size_t forbidden; /* files that may not be opened to see if they are */
    clift_path first_other, first_forbidden;
} folder_walk;

/** A folder on the way down from the root. */
typedef struct open_folder {
    const struct open_folder *parent;
    const char *name; /* relative to the root */
    struct stat info;
} open_folder;

/* A file named like an image is not opened yet: if it is not one, that is reported when loaded. */
static clift_status visit_file(folder_walk *w, const char *name, clift_error *err)
{
    bool is_image = clift_has_image_extension(name), is_forbidden = false;
    if (!is_image) {
        const clift_path path = clift_path_in(w->root, name);
        clift_error cause;
        clift_file file;
        clift_status status = clift_image_file_open(path.text, &file, &cause);
        if (!status)
            status = clift_file_fill(&file, 0, CLIFT_MIN(file.size, CLIFT_IMAGE_HEAD_BYTES),
                                     &w->head, &cause);
        clift_file_close(&file);
        if (status && status != CLIFT_EFORMAT)
            return clift_fail(err, status, "%s: %s", path.text, cause.message);
        is_image = !status && clift_begins_like_image(w->head.data, w->head.size);
        is_forbidden = file.cause == EACCES;
    }
    if (is_image)
        return clift_set_add(w->set, name, (clift_image_entry){.label = CLIFT_NO_LABEL}, err);
    if (is_forbidden && !w->forbidden++)
        w->first_forbidden = clift_path_of("%s", name);
    if (!is_forbidden && !w->others++)
        w->first_other = clift_path_of("%s", name);
    return CLIFT_OK;
}

static bool closes_a_loop(const open_folder *folder)
{
    for (const open_folder *above = folder->parent; above; above = above->parent)
        if (above->info.st_dev == folder->info.st_dev && above->info.st_ino == folder->info.st_ino)
            return true;
    return false;
}

static bool holds_results(const clift_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        if (!strcmp(listing->entries[i]->d_name, "run.json") ||
            !strcmp(listing->entries[i]->d_name, "clift-unfinished"))
            return true;
    return false;
}

static clift_status visit_entries(folder_walk *w, const open_folder *folder,
                                  const clift_listing *listing, clift_error *err);

static clift_status visit_folder(folder_walk *w, open_folder *folder, const char *leaf,
                                 clift_error *err)
{
    const size_t first = w->set->count, results = w->results;
    const clift_path path = clift_path_in(w->root, folder->name);
    clift_listing listing;
    clift_status status;

    if (stat(path.text, &folder->info))
        return clift_fail(err, CLIFT_EIO, "%s: %s", path.text, strerror(errno));
    if (closes_a_loop(folder))
        return CLIFT_OK;
    if (!(status = clift_list_images(path.text, &listing, err)))
        status = visit_entries(w, folder, &listing, err);
    w->results += holds_results(&listing);
    clift_listing_free(&listing);
    /* Taken for an empty class, a run's output would shift the labels of the next run. */
    const bool is_output = w->results > results && w->set->count == first;
    if (!folder->parent->parent && !is_output)
        w->classes[w->class_count++] =
            (class_folder){.name = leaf, .first = first, .end = w->set->count};
    return status;
}

static clift_status visit_entries(folder_walk *w, const open_folder *folder,
                                  const clift_listing *listing, clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && i < listing->count; i++) {
        const struct dirent *entry = listing->entries[i];
        const clift_path name = clift_path_in(folder->name, entry->d_name);
        status = entry->d_type == DT_DIR
                     ? visit_folder(w, &(open_folder){.parent = folder, .name = name.text},
                                    entry->d_name, err)
                     : visit_file(w, name.text, err);
    }
    return status;
}

static int leading_number(const char *name)
{
    const long number = isdigit((unsigned char)*name) ? strtol(name, NULL, 10) : CLIFT_NO_LABEL;
    return number < CLIFT_MAX_CLASSES ? number : CLIFT_NO_LABEL;
}

/** @return null if leading numbers can be the labels, or else a folder that rules them out. One
 *  with neither a number nor an image, such as "logs", does not. */
static const class_folder *label_by_number(class_folder *classes, int count)
{
    uint8_t taken[CLIFT_MAX_CLASSES / 8] = {0};
    for (class_folder *c = classes; c < classes + count; c++) {
        c->label = leading_number(c->name);
        if (c->label == CLIFT_NO_LABEL ? c->end > c->first
                                       : taken[c->label / 8] >> c->label % 8 & 1)
            return c;
        if (c->label != CLIFT_NO_LABEL)
            taken[c->label / 8] |= 1 << c->label % 8;
    }
    return NULL;
}

static void choose_labels(folder_walk *w)
{
    const class_folder *obstacle = label_by_number(w->classes, w->class_count);
    clift_error *notice = clift_set_new_notice(w->set);
    int empty = 0;
    if (!obstacle) {
        clift_error_set(notice, "labels are the leading numbers of the class folders");
        return;
    }
    for (int i = 0; i < w->class_count; i++) {
        w->classes[i].label = i;
        empty += w->classes[i].first == w->classes[i].end;
    }
    clift_error_set(notice,
                    "labels follow the sorted order of the class folders%s, from 0 for \"%s\" to "
                    "%d for \"%s\", since \"%s\" does not begin with a class number of its own",
                    empty ? ", those without images included" : "", w->classes[0].name,
                    w->class_count - 1, w->classes[w->class_count - 1].name, obstacle->name);
}

static clift_status label_images(folder_walk *w, clift_error *err)
{
    size_t labelled = 0;
    for (int i = 0; i < w->class_count; i++)
        labelled += w->classes[i].end - w->classes[i].first;
    if (!labelled)
        return CLIFT_OK;
    if (w->class_count > CLIFT_MAX_CLASSES)
        return clift_fail(err, CLIFT_EINVAL, "%s has %d class folders, and the limit is %d",
                          w->root, w->class_count, CLIFT_MAX_CLASSES);
    choose_labels(w);
    for (const class_folder *c = w->classes; c < w->classes + w->class_count; c++) {
        if (c->label != CLIFT_NO_LABEL && clift_set_add_class(w->set, c->label, c->name, err))
            return CLIFT_ENOMEM;
        for (size_t i = c->first; i < c->end; i++)
            w->set->entries[i].label = c->label;
    }
    if (labelled < w->set->count)
        clift_error_set(clift_set_new_notice(w->set),
                        "images outside the class folders have no label: %zu of %zu",
                        w->set->count - labelled, w->set->count);
    return CLIFT_OK;
}

clift_status clift_read_image_folder(clift_images *set, const char *folder,
                                     const clift_listing *listing, clift_error *err)
{
    folder_walk w = {.set = set, .root = folder};
    open_folder root = {.name = ""};
    clift_status status;

    if (stat(folder, &root.info))
        return clift_fail(err, CLIFT_EIO, "%s: %s", folder, strerror(errno));
    if (!(w.classes = calloc(listing->count + 1, sizeof *w.classes)))
        return clift_out_of_memory(err);
    if (!(status = clift_set_keep(set, folder, &set->folder, err)) &&
        !(status = visit_entries(&w, &root, listing, err)))
        status = label_images(&w, err);
    if (w.others)
        clift_error_set(clift_set_new_notice(set),
                        "files that are not images are left out: %zu, such as \"%s\"", w.others,
                        w.first_other.text);
    if (w.forbidden)
        clift_error_set(clift_set_new_notice(set),
                        "files that could not be read, and may be images, are left out: %zu, such "
                        "as \"%s\" (%s)",
                        w.forbidden, w.first_forbidden.text, strerror(EACCES));
    free(w.classes);
    free(w.head.data);
    return status;
}
