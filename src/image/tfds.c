/* Folders of TensorFlow Datasets: <data dir>/<data set>/[<config>/]<version>/. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/json.h"
#include "base/lines.h"
#include "base/text.h"
#include "image/set.h"
#include "image/tfrecord.h"

#define INFO_FILE "dataset_info.json"

enum { DEEPEST = 3 };

typedef struct {
    clift_path *found;
    int count;
    clift_error choices;
} tfds_search;

/* Other libraries write a file of this name too, beside images. */
static bool is_version_folder(const char *folder, const clift_listing *listing)
{
    const char *leaf = basename(folder);
    const bool named_so = strchr(leaf, '.') && !leaf[strspn(leaf, "0123456789.")];
    for (int i = 0; i < listing->count; i++)
        if (!strcmp(listing->entries[i]->d_name, INFO_FILE))
            return named_so || clift_holds_shards(listing);
    return false;
}

static void add_choice(clift_error *choices, const char *choice)
{
    clift_error_append(choices, "%s%s", *choices->message ? ", " : "", choice);
}

static clift_status search_folder(tfds_search *s, const char *folder, const clift_listing *listing,
                                  int depth, clift_error *err)
{
    clift_status status = CLIFT_OK;
    if (is_version_folder(folder, listing)) {
        s->count++;
        add_choice(&s->choices, folder);
        *s->found = clift_path_of("%s", folder);
        return CLIFT_OK;
    }
    for (int i = 0; !status && depth < DEEPEST && i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        clift_listing inner;
        /* TFDS keeps its sources, and what it has not finished, beside the data sets. */
        if (listing->entries[i]->d_type != DT_DIR || !strcmp(name, "downloads") ||
            strstr(name, "incomplete"))
            continue;
        const clift_path path = clift_path_in(folder, name);
        if (!(status = clift_list_images(path.text, &inner, err)))
            status = search_folder(s, path.text, &inner, depth + 1, err);
        clift_listing_free(&inner);
    }
    return status;
}

clift_status clift_find_tfds(const char *folder, const clift_listing *listing,
                             clift_path *version_folder, clift_error *err)
{
    tfds_search s = {.found = version_folder};
    *version_folder->text = '\0';
    const clift_status status = search_folder(&s, folder, listing, 0, err);
    if (!status && s.count > 1)
        return clift_fail(err, CLIFT_EINVAL, "%s holds %d TFDS data sets; give one of them: %s",
                          folder, s.count, s.choices.message);
    return status;
}

static clift_status check_exists(const char *path, bool *exists, clift_error *err)
{
    const clift_path_kind kind = clift_path_probe("%s", path);
    *exists = kind >= CLIFT_PATH_FILE;
    return kind == CLIFT_PATH_UNREADABLE
               ? clift_fail(err, CLIFT_EIO, "%s: %s", path, strerror(errno))
               : CLIFT_OK;
}

/** Protobuf writes 64-bit integers as strings. @return -1 for anything but a count. */
static long long count_of(const json_t *json)
{
    const char *text = json_string_value(json);
    if (text && isdigit((unsigned char)*text))
        return strtoll(text, NULL, 10);
    return json_is_integer(json) ? json_integer_value(json) : -1;
}

static const json_t *split_named(const json_t *info, const char *name)
{
    const json_t *split;
    size_t i;
    json_array_foreach (json_object_get(info, "splits"), i, split)
        if (strcmp(clift_json_member_text(split, "name"), name) == 0)
            return split;
    return NULL;
}

static clift_status find_split(const char *folder, const json_t *info, const char *name,
                               const json_t **out, clift_error *err)
{
    const char *format = clift_json_member_text(info, "fileFormat");
    clift_error choices = {""};
    const json_t *split;
    size_t i;

    if (*format && strcmp(format, "tfrecord") != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s is stored as %s; prepare it with file_format=\"tfrecord\"", folder,
                          format);
    if ((*out = split_named(info, name)))
        return CLIFT_OK;
    json_array_foreach (json_object_get(info, "splits"), i, split)
        add_choice(&choices, clift_json_member_text(split, "name"));
    return clift_fail(err, CLIFT_EINVAL, "%s has no split \"%s\"; its " INFO_FILE " lists %s",
                      folder, name, *choices.message ? choices.message : "none");
}

/* Where there are lengths, numShards may be wrong. The oldest releases have only that. */
static long long count_shards(const json_t *split)
{
    const json_t *lengths = json_object_get(split, "shardLengths");
    return lengths ? (long long)json_array_size(lengths)
                   : count_of(json_object_get(split, "numShards"));
}

static clift_path shard_path(const char *folder, const json_t *info, const json_t *split,
                             long long number)
{
    const clift_name_buffer name =
        clift_named("%s-%s.tfrecord-%05lld-of-%05lld", clift_json_member_text(info, "name"),
                    clift_json_member_text(split, "name"), number, count_shards(split));
    return clift_path_in(folder, name.text);
}

/** @param length -1 if unknown. */
static clift_status read_listed_shard(clift_images *set, const char *path, long long length,
                                      clift_error *err)
{
    const size_t before = set->count;
    bool exists;
    clift_status status = check_exists(path, &exists, err);
    if (!status && !exists)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s is missing, though " INFO_FILE " lists it; copy the folder again",
                          path);
    if (status || (status = clift_read_shard(set, path, err)))
        return status;
    const long long found = set->count - before;
    if (length >= 0 && found != length)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s has %lld records where " INFO_FILE " lists %lld" CLIFT_FETCH_AGAIN,
                          path, found, length);
    return CLIFT_OK;
}

static clift_status read_shards(clift_images *set, const char *folder, const json_t *info,
                                const json_t *split, clift_error *err)
{
    const json_t *lengths = json_object_get(split, "shardLengths");
    clift_status status = CLIFT_OK;
    for (long long i = 0; !status && i < count_shards(split); i++)
        status = read_listed_shard(set, shard_path(folder, info, split, i).text,
                                   count_of(json_array_get(lengths, i)), err);
    return status;
}

/* A shard that was not copied, or is damaged, has no label to offer. */
static clift_status starts_with_label(const char *path, bool *labelled, clift_error *err)
{
    clift_buffer scratch = {0};
    clift_tfrecord record = {0};
    clift_file file;
    clift_status status = clift_file_open(path, &file, err);

    if (!status)
        status = clift_tfrecord_read(&file, 0, &scratch, &record, err);
    *labelled = !status && record.label != CLIFT_NO_LABEL;
    clift_tfrecord_free(&record);
    clift_file_close(&file);
    free(scratch.data);
    if (!status || status == CLIFT_EFORMAT || clift_is_missing(file.cause))
        return CLIFT_OK;
    return clift_wrap(err, status, "%s", path);
}

static clift_status find_labelled_splits(clift_images *set, const char *folder, const json_t *info,
                                         clift_error *err)
{
    clift_error names = {""};
    const json_t *split;
    size_t i;

    json_array_foreach (json_object_get(info, "splits"), i, split) {
        bool labelled;
        const clift_status status =
            starts_with_label(shard_path(folder, info, split, 0).text, &labelled, err);
        if (status)
            return status;
        if (labelled)
            add_choice(&names, clift_json_member_text(split, "name"));
    }
    return clift_set_keep(set, names.message, &set->labelled_splits, err);
}

/** `*count` stays as it is unless features.json has one. */
static clift_status read_class_count(const char *folder, long long *count, clift_error *err)
{
    const clift_path path = clift_path_in(folder, "features.json");
    json_t *features = NULL, *number;
    bool exists;
    clift_status status = check_exists(path.text, &exists, err);

    if (exists && !(status = clift_json_file_read(path.text, &features, err)) &&
        !json_unpack(features, "{s:{s:{s:{s:{s:o}}}}}", "featuresDict", "features", "label",
                     "classLabel", "numClasses", &number))
        *count = count_of(number);
    json_decref(features);
    return status;
}

static clift_status read_class_names(clift_images *set, const char *folder, clift_error *err)
{
    const clift_path path = clift_path_in(folder, "label.labels.txt");
    kstring_t name = KS_INITIALIZE;
    clift_lines *lines;
    clift_piece piece;
    bool exists;
    clift_status status = check_exists(path.text, &exists, err);

    if (!exists)
        return status;
    status = clift_lines_open(path.text, &lines, err);
    while (!status && !(status = clift_lines_next(lines, &piece, err)) && piece.text)
        if (!(status = clift_lines_gather(lines, piece, &name, err)) && name.l)
            status = clift_set_add_class(set, set->class_count, name.s, err);
    clift_lines_close(lines);
    ks_free(&name);
    return status ? clift_wrap(err, status, "%s", path.text) : CLIFT_OK;
}

static clift_status read_classes(clift_images *set, const char *folder, clift_error *err)
{
    long long declared = 0;
    clift_status status;
    if ((status = read_class_count(folder, &declared, err)) ||
        (status = read_class_names(set, folder, err)))
        return status;
    if (declared > CLIFT_MAX_CLASSES || set->class_count > CLIFT_MAX_CLASSES)
        return clift_fail(err, CLIFT_EFORMAT, "%s declares more than the limit of %d classes",
                          folder, CLIFT_MAX_CLASSES);
    return declared > 0 ? clift_set_add_class(set, declared - 1, NULL, err) : CLIFT_OK;
}

clift_status clift_read_tfds(clift_images *set, const char *version_folder, const char *split,
                             clift_error *err)
{
    const json_t *description;
    json_t *info;
    clift_status status =
        clift_json_file_read(clift_path_in(version_folder, INFO_FILE).text, &info, err);

    if (!split)
        split = *set->preferred_split && split_named(info, set->preferred_split)
                    ? set->preferred_split
                    : set->default_split;
    if (status || (status = find_split(version_folder, info, split, &description, err)) ||
        (status = clift_set_keep(set, split, &set->split, err)) ||
        (status = read_classes(set, version_folder, err)))
        goto done;
    const int declared = set->class_count;
    clift_error_set(clift_set_new_notice(set), "reading the split \"%s\" of %s", split,
                    version_folder);
    status = read_shards(set, version_folder, info, description, err);
    if (!status && declared && set->class_count > declared)
        status =
            clift_fail(err, CLIFT_EFORMAT, "%s declares %d classes, but a record has the label %d",
                       version_folder, declared, set->class_count - 1);
    if (!status && !clift_images_have_labels(set))
        status = find_labelled_splits(set, version_folder, info, err);
done:
    json_decref(info);
    return status;
}
