/* Folders of TensorFlow Datasets: <data dir>/<data set>/[<config>/]<version>/. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/json.h"
#include "base/text.h"
#include "image/set.h"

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

/** `*root` is null if there is no such file. */
static clift_status load_json(const char *folder, const char *name, json_t **root, clift_error *err)
{
    const clift_path path = clift_path_in(folder, name);
    *root = NULL;
    const clift_status status =
        clift_path_exists("%s", path.text) ? clift_json_load(path.text, root, err) : CLIFT_OK;
    return status ? clift_wrap(err, status, "%s", path.text) : CLIFT_OK;
}

/** Protobuf writes 64-bit integers as strings. @return -1 for anything but a count. */
static long long count_of(const json_t *json)
{
    const char *text = json_string_value(json);
    if (text && isdigit((unsigned char)*text))
        return strtoll(text, NULL, 10);
    return json_is_integer(json) ? json_integer_value(json) : -1;
}

static clift_status find_split(const char *folder, const json_t *info, const char *name,
                               const json_t **out, clift_error *err)
{
    const char *format = clift_json_member_text(info, "fileFormat");
    const json_t *splits = json_object_get(info, "splits");
    clift_error choices = {""};
    if (*format && strcmp(format, "tfrecord") != 0)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s is stored as %s; prepare it with file_format=\"tfrecord\"", folder,
                          format);
    for (size_t i = 0; (*out = json_array_get(splits, i)); i++) {
        if (!strcmp(clift_json_member_text(*out, "name"), name))
            return CLIFT_OK;
        add_choice(&choices, clift_json_member_text(*out, "name"));
    }
    return clift_fail(err, CLIFT_EINVAL, "%s has no split \"%s\"; its " INFO_FILE " lists %s",
                      folder, name, *choices.message ? choices.message : "none");
}

/** @param length -1 if unknown. */
static clift_status read_listed_shard(clift_images *set, const char *path, long long length,
                                      clift_error *err)
{
    const size_t before = set->count;
    if (!clift_path_exists("%s", path))
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s is missing, though " INFO_FILE " lists it; copy the folder again",
                          path);
    const clift_status status = clift_read_shard(set, path, err);
    const long long found = set->count - before;
    if (!status && length >= 0 && found != length)
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s has %lld records where " INFO_FILE " lists %lld" CLIFT_FETCH_AGAIN,
                          path, found, length);
    return status;
}

static clift_status read_shards(clift_images *set, const char *folder, const char *dataset,
                                const json_t *split, clift_error *err)
{
    /* Where there are lengths, numShards may be wrong. The oldest releases have only that. */
    const json_t *lengths = json_object_get(split, "shardLengths");
    const long long count = lengths ? (long long)json_array_size(lengths)
                                    : count_of(json_object_get(split, "numShards"));
    clift_status status = CLIFT_OK;
    for (long long i = 0; !status && i < count; i++) {
        const clift_name_buffer name = clift_named("%s-%s.tfrecord-%05lld-of-%05lld", dataset,
                                                   clift_json_member_text(split, "name"), i, count);
        status = read_listed_shard(set, clift_path_in(folder, name.text).text,
                                   count_of(json_array_get(lengths, i)), err);
    }
    return status;
}

/** `*count` stays as it is unless features.json has one. */
static clift_status read_class_count(const char *folder, long long *count, clift_error *err)
{
    json_t *features, *number;
    const clift_status status = load_json(folder, "features.json", &features, err);
    if (features && !json_unpack(features, "{s:{s:{s:{s:{s:o}}}}}", "featuresDict", "features",
                                 "label", "classLabel", "numClasses", &number))
        *count = count_of(number);
    json_decref(features);
    return status;
}

static clift_status read_class_names(clift_images *set, const char *folder, clift_error *err)
{
    clift_buffer text = {0};
    const clift_path path = clift_path_in(folder, "label.labels.txt");
    clift_status status;
    if (!clift_path_exists("%s", path.text))
        return CLIFT_OK;
    if (!(status = clift_image_file_load(path.text, INT32_MAX, &text, err))) {
        char *rest, *name;
        name = strtok_r((char *)text.data, "\r\n", &rest);
        for (int label = 0; !status && name; label++, name = strtok_r(NULL, "\r\n", &rest))
            status = clift_set_add_class(set, label, name, err);
    }
    free(text.data);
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
    clift_status status;

    if ((status = load_json(version_folder, INFO_FILE, &info, err)) ||
        (status = find_split(version_folder, info, split, &description, err)) ||
        (status = read_classes(set, version_folder, err)))
        goto done;
    const int declared = set->class_count;
    clift_error_set(clift_set_new_notice(set), "reading the split \"%s\" of %s", split,
                    version_folder);
    status =
        read_shards(set, version_folder, clift_json_member_text(info, "name"), description, err);
    if (!status && declared && set->class_count > declared)
        status =
            clift_fail(err, CLIFT_EFORMAT, "%s declares %d classes, but a record has the label %d",
                       version_folder, declared, set->class_count - 1);
done:
    json_decref(info);
    return status;
}
