#include "image/set.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

const char *const clift_split_names[] = {"test", "train", "val", "valid", "validation", NULL};

clift_status clift_set_keep(clift_images *set, const char *text, clift_string *string,
                            clift_error *err)
{
    const size_t size = strlen(text) + 1, start = set->strings.size;
    if (clift_buffer_resize(&set->strings, start + size, err))
        return CLIFT_ENOMEM;
    memcpy(set->strings.data + start, text, size);
    *string = start;
    return CLIFT_OK;
}

clift_status clift_set_add(clift_images *set, const char *name, clift_image_entry entry,
                           clift_error *err)
{
    if (clift_log_progress(set->observer, "listing images", set->count, set->count, err))
        return CLIFT_ESTOPPED;
    if (!CLIFT_GROW(set->entries, set->count) || clift_set_keep(set, name, &entry.name, err))
        return clift_out_of_memory(err);
    set->entries[set->count++] = entry;
    return CLIFT_OK;
}

clift_status clift_set_add_class(clift_images *set, int label, const char *name, clift_error *err)
{
    while (set->class_count <= label) {
        if (!CLIFT_GROW(set->classes, set->class_count))
            return clift_out_of_memory(err);
        set->classes[set->class_count++] = 0;
    }
    return name ? clift_set_keep(set, name, &set->classes[label], err) : CLIFT_OK;
}

clift_error *clift_set_new_notice(clift_images *set)
{
    set->notice_count = CLIFT_MIN(set->notice_count + 1, (int)CLIFT_COUNT(set->notices));
    return &set->notices[set->notice_count - 1];
}

void clift_images_close(clift_images *images)
{
    if (!images)
        return;
    free(images->strings.data);
    free(images->entries);
    free(images->classes);
    free(images);
}

size_t clift_images_count(const clift_images *images)
{
    return images->count;
}

const char *clift_images_name(const clift_images *images, size_t index)
{
    return clift_set_string(images, images->entries[index].name);
}

int clift_images_label(const clift_images *images, size_t index)
{
    return images->entries[index].label;
}

int clift_images_class_count(const clift_images *images)
{
    return images->class_count;
}

const char *clift_images_class_name(const clift_images *images, int label)
{
    const bool is_named = label >= 0 && label < images->class_count && images->classes[label];
    return is_named ? clift_set_string(images, images->classes[label]) : NULL;
}

const char *clift_images_split(const clift_images *images)
{
    return images->split ? clift_set_string(images, images->split) : NULL;
}

bool clift_images_have_labels(const clift_images *images)
{
    for (size_t i = 0; i < images->count; i++)
        if (images->entries[i].label != CLIFT_NO_LABEL)
            return true;
    return false;
}

const char *clift_images_labelled_splits(const clift_images *images)
{
    return clift_set_string(images, images->labelled_splits);
}

const char *clift_images_notice(const clift_images *images, int index)
{
    return index < images->notice_count ? images->notices[index].message : NULL;
}
