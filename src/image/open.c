/* Detects the layout of a path. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "image/decoder.h"
#include "image/set.h"
#include "image/tfrecord.h"

static clift_status refuse_split(const char *path, const char *split, clift_error *err)
{
    return clift_fail(err, CLIFT_EINVAL,
                      "%s has no splits, so none named \"%s\"; leave the split out", path, split);
}

static clift_status read_file(clift_images *set, const char *path, clift_error *err)
{
    const char *name = basename(path);
    clift_buffer head = {0};
    clift_status status = clift_image_file_load(path, CLIFT_IMAGE_HEAD_BYTES, &head, err);
    const bool is_image =
        !status && !clift_begins_like_record(head.data, head.size) &&
        (clift_begins_like_image(head.data, head.size) || clift_has_image_extension(name));
    free(head.data);
    if (status)
        return clift_wrap(err, CLIFT_EIO, "%s", path);
    if (!is_image)
        return clift_read_shard(set, path, err);
    if ((status = clift_set_keep(set, path, &set->folder, err)))
        return status;
    set->strings.data[set->folder + (name - path)] = '\0';
    return clift_set_add(set, name, (clift_image_entry){.label = CLIFT_NO_LABEL}, err);
}

static const char *find_folder(const clift_listing *listing, const char *name)
{
    for (int i = 0; i < listing->count; i++)
        if (listing->entries[i]->d_type == DT_DIR && !strcasecmp(listing->entries[i]->d_name, name))
            return listing->entries[i]->d_name;
    return NULL;
}

/* Whether the folders here are splits, which would give meaningless accuracies as classes. A single
 * such name among other folders is a class: "train" is also a vehicle. */
static bool holds_splits(const clift_listing *listing)
{
    int splits = 0, folders = 0;
    for (const char *const *name = clift_split_names; *name; name++)
        splits += find_folder(listing, *name) != NULL;
    for (int i = 0; i < listing->count; i++)
        folders += listing->entries[i]->d_type == DT_DIR;
    return splits > 1 || (splits == 1 && folders == 1);
}

static clift_status read_plain_folder(clift_images *set, const char *path,
                                      const clift_listing *listing, clift_error *err)
{
    return clift_holds_shards(listing) ? clift_read_shard_folder(set, path, listing, NULL, err)
                                       : clift_read_image_folder(set, path, listing, err);
}

static clift_status read_split_folder(clift_images *set, const char *parent,
                                      const clift_listing *siblings, const char *split,
                                      clift_error *err)
{
    const char *name = find_folder(siblings, split);

    if (!name)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has a folder for each split, but none for \"%s\"; name another split",
                          parent, split);
    const clift_path path = clift_path_in(parent, name);
    clift_listing listing;
    clift_status status = clift_list_images(path.text, &listing, err);
    if (!status) {
        clift_error_set(clift_set_new_notice(set), "reading the split in %s", path.text);
        status = read_plain_folder(set, path.text, &listing, err);
    }
    clift_listing_free(&listing);
    return status;
}

static clift_status read_folder(clift_images *set, const char *path, const char *split,
                                clift_error *err)
{
    const char *wanted = split ? split : set->default_split;
    clift_listing listing;
    clift_path tfds;
    clift_status status;

    if ((status = clift_list_images(path, &listing, err)) ||
        (status = clift_find_tfds(path, &listing, &tfds, err)))
        goto done;
    if (*tfds.text)
        status = clift_read_tfds(set, tfds.text, split, err);
    else if (clift_holds_shards(&listing))
        status = clift_read_shard_folder(set, path, &listing, split, err);
    else if (holds_splits(&listing) || (split && find_folder(&listing, split)))
        status = read_split_folder(set, path, &listing, wanted, err);
    else if (split)
        status = refuse_split(path, split, err);
    else
        status = clift_read_image_folder(set, path, &listing, err);
done:
    clift_listing_free(&listing);
    return status;
}

static clift_status read_path(clift_images *set, const char *path, const char *split,
                              clift_error *err)
{
    const clift_path_kind kind = clift_path_probe("%s", path);
    if (kind < CLIFT_PATH_FILE)
        return clift_fail(err, CLIFT_EIO, "%s: %s", path,
                          strstr(path, "://") ? "URLs are not read; download the images first"
                                              : strerror(errno));
    if (kind == CLIFT_PATH_FOLDER)
        return read_folder(set, path, split, err);
    return split ? refuse_split(path, split, err) : read_file(set, path, err);
}

/* Equal names stay in the order in which they were read. */
static int compare_names(const void *a, const void *b, void *set)
{
    const clift_string x = ((const clift_image_entry *)a)->name;
    const clift_string y = ((const clift_image_entry *)b)->name;
    const int order = strcmp(clift_set_string(set, x), clift_set_string(set, y));
    return order ? order : (x > y) - (x < y);
}

static clift_status open_set(const char *path, const char *split, const char *preferred,
                             const char *default_split, const clift_observer *observer,
                             clift_images **out, clift_error *err)
{
    clift_images *set = calloc(1, sizeof *set);
    clift_status status;

    *out = NULL;
    if (!set)
        return clift_out_of_memory(err);
    set->default_split = default_split;
    set->preferred_split = preferred;
    set->observer = observer;
    if (!(status = clift_set_keep(set, "", &set->folder, err)) &&
        !(status = read_path(set, path, split, err)) && !set->count)
        status = clift_fail(err, CLIFT_EINVAL,
                            "%s holds no images; give JPEG or PNG files, a TFDS folder, or "
                            "TFRecord files named *.tfrecord",
                            path);
    if (status) {
        clift_images_close(set);
        return status;
    }
    qsort_r(set->entries, set->count, sizeof(clift_image_entry), compare_names, set);
    *out = set;
    return CLIFT_OK;
}

clift_status clift_images_open(const char *path, const char *split, clift_images **out,
                               clift_error *err)
{
    return open_set(path, split, "", "test", NULL, out, err);
}

clift_status clift_images_open_preferring(const char *path, const char *split,
                                          const char *preferred, const clift_observer *observer,
                                          clift_images **out, clift_error *err)
{
    return open_set(path, split, preferred, "test", observer, out, err);
}

clift_status clift_images_open_training(const char *path, const char *split,
                                        const clift_observer *observer, clift_images **out,
                                        clift_error *err)
{
    return open_set(path, split, "", "train", observer, out, err);
}
