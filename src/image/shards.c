/* TFRecord files, alone or in a folder that has no description of them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "image/set.h"
#include "image/tfrecord.h"

static clift_status add_record(clift_images *set, clift_image_entry entry, size_t number,
                               clift_tfrecord *record, clift_error *err)
{
    if (!*record->name) /* padded, so that sorting keeps the order of the file */
        snprintf(record->name, sizeof record->name, "%s#%07zu",
                 basename(clift_set_string(set, entry.shard)), number);
    if (!set->count && !record->has_label_feature)
        clift_error_set(clift_set_new_notice(set),
                        "the records have no feature \"label\" or \"image/class/label\"");
    entry.label = record->label;
    entry.size = (uint32_t)record->image_size;
    const clift_status status = clift_set_add_class(set, entry.label, NULL, err);
    return status ? status : clift_set_add(set, record->name, entry, err);
}

clift_status clift_read_shard(clift_images *set, const char *path, clift_error *err)
{
    clift_image_entry entry = {0};
    clift_buffer scratch = {0};
    clift_file file;
    clift_status status;

    set->in_records = true;
    if (!(status = clift_file_open(path, &file, err)))
        status = clift_set_keep(set, path, &entry.shard, err);
    for (size_t number = 1; !status && entry.offset < file.size; number++) {
        clift_tfrecord record;
        if ((status = clift_tfrecord_read(&file, entry.offset, &scratch, &record, err)) ||
            (status = add_record(set, entry, number, &record, err)))
            clift_error_prefix(err, "record %zu", number);
        entry.offset = record.next;
        clift_tfrecord_free(&record);
    }
    clift_file_close(&file);
    free(scratch.data);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}

/** The n of a name that has the usual "00003-of-n", with at least five digits; else 0. */
static long series_length(const char *name)
{
    const char *of = strstr(name, "-of-");
    return of && strspn(of + 4, "0123456789") >= 5 ? strtol(of + 4, NULL, 10) : 0;
}

static bool is_shard(const struct dirent *entry)
{
    const char *name = entry->d_name, *dot = strrchr(name, '.');
    if (entry->d_type == DT_DIR || clift_has_image_extension(name))
        return false;
    if (dot && (!strcmp(dot, ".idx") || !strcmp(dot, ".index") || !strcmp(dot, ".json")))
        return false;
    return strcasestr(name, ".tfrec") || (dot && clift_has_prefix(dot, ".record")) ||
           (!dot && series_length(name));
}

bool clift_holds_shards(const clift_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        if (is_shard(listing->entries[i]))
            return true;
    return false;
}

static bool has_word(const char *name, const char *word)
{
    for (const char *at = name; *word && (at = strcasestr(at, word)); at++)
        if ((at == name || !isalpha((unsigned char)at[-1])) &&
            !isalpha((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

/** A null split stands for all. */
static bool is_in_split(const struct dirent *entry, const char *split)
{
    return is_shard(entry) && (!split || has_word(entry->d_name, split));
}

static int count_shards(const clift_listing *listing, const char *split)
{
    int count = 0;
    for (int i = 0; i < listing->count; i++)
        count += is_in_split(listing->entries[i], split);
    return count;
}

/* Whether only some of the files are named after a split. */
static bool has_splits(const clift_listing *listing)
{
    const int all = count_shards(listing, NULL);
    for (const char *const *split = clift_split_names; *split; split++) {
        const int count = count_shards(listing, *split);
        if (count && count < all)
            return true;
    }
    return false;
}

clift_status clift_read_shard_folder(clift_images *set, const char *folder,
                                     const clift_listing *listing, const char *split,
                                     clift_error *err)
{
    clift_status status = CLIFT_OK;
    long series = 0;

    if (!split && has_splits(listing))
        split = set->default_split;
    const int count = count_shards(listing, split);
    if (split && !count)
        return clift_fail(err, CLIFT_EINVAL,
                          "no TFRecord file in %s has \"%s\" in its name; name another split",
                          folder, split);
    for (int i = 0; !status && i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (!is_in_split(listing->entries[i], split))
            continue;
        series = series_length(name);
        status = clift_read_shard(set, clift_path_in(folder, name).text, err);
    }
    clift_error_set(clift_set_new_notice(set), "reading %d of the %d TFRecord files in %s", count,
                    count_shards(listing, NULL), folder);
    if (series > count)
        clift_error_set(
            clift_set_new_notice(set),
            "shards are missing: their names give a total of %ld, but the folder has %d", series,
            count);
    return status;
}
