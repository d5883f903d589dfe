/* The inside of an image set, and the layouts that fill one. */
#ifndef CLIFT_IMAGE_SET_H
#define CLIFT_IMAGE_SET_H

#include "image/images.h"
#include "image/listing.h"

/** A place in a set's pool of strings. */
typedef size_t clift_string;

typedef struct {
    clift_string name;
    clift_string shard; /* the path of its TFRecord file */
    uint64_t offset;    /* of its record */
    uint32_t size;      /* of the image in that record */
    int label;
} clift_image_entry;

struct clift_images {
    const clift_observer *observer;
    clift_buffer strings; /* each with its terminator, after an empty one at 0 */
    clift_image_entry *entries;
    size_t count;
    clift_string *classes; /* by label; 0 for a class without a name */
    int class_count;
    bool in_records;
    const char *default_split, *preferred_split; /* only while it is being opened */
    clift_string split, labelled_splits;
    clift_string folder; /* to which the names of files are relative */
    clift_error notices[5];
    int notice_count;
};

static inline const char *clift_set_string(const clift_images *set, clift_string string)
{
    return (const char *)set->strings.data + string;
}

/** Of an image that is a file. */
static inline clift_path clift_set_path(const clift_images *set, size_t index)
{
    return clift_path_in(clift_set_string(set, set->folder), clift_images_name(set, index));
}

CLIFT_NODISCARD clift_status clift_set_keep(clift_images *set, const char *text,
                                            clift_string *string, clift_error *err);
/** Gives `entry` its name, and appends it. */
CLIFT_NODISCARD clift_status clift_set_add(clift_images *set, const char *name,
                                           clift_image_entry entry, clift_error *err);
/** Adds any missing classes up to `label`, and names that one unless `name` is null. */
CLIFT_NODISCARD clift_status clift_set_add_class(clift_images *set, int label, const char *name,
                                                 clift_error *err);
/** A notice for the caller to write, with clift_error_set(). */
clift_error *clift_set_new_notice(clift_images *set);

/** Null-terminated: the names of splits, as files and folders have them. */
extern const char *const clift_split_names[];

/* folders.c */

CLIFT_NODISCARD clift_status clift_read_image_folder(clift_images *set, const char *folder,
                                                     const clift_listing *listing,
                                                     clift_error *err);

/* shards.c */

bool clift_holds_shards(const clift_listing *listing);
CLIFT_NODISCARD clift_status clift_read_shard(clift_images *set, const char *path,
                                              clift_error *err);
CLIFT_NODISCARD clift_status clift_read_shard_folder(clift_images *set, const char *folder,
                                                     const clift_listing *listing,
                                                     const char *split, clift_error *err);

/* tfds.c */

/** Looks in and under `folder`. `version_folder` is empty if there is no data set; several are an
 *  error. */
CLIFT_NODISCARD clift_status clift_find_tfds(const char *folder, const clift_listing *listing,
                                             clift_path *version_folder, clift_error *err);
/** `split` is null for the preferred one, or else the default. */
CLIFT_NODISCARD clift_status clift_read_tfds(clift_images *set, const char *version_folder,
                                             const char *split, clift_error *err);

#endif
