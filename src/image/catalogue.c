/* A set's names, labels and classes as a file, for use where the images are not. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/paths.h"
#include "image/set.h"

/* Each line is a kind, two numbers, and a name with its terminator, since it may hold any byte. */
enum { IMAGE = 'i', NAMED_CLASS = 'c', UNNAMED_CLASS = 'u' };

/* In bytes, to notice that an image has changed; -1 for a broken link. */
static clift_status find_size(const clift_images *set, size_t index, intmax_t *size,
                              clift_error *err)
{
    struct stat info;

    if (clift_log_progress(set->observer, "checking images", index, set->count, err))
        return CLIFT_ESTOPPED;
    *size = set->in_records ? (intmax_t)set->entries[index].size : -1;
    if (set->in_records)
        return CLIFT_OK;
    const clift_path path = clift_set_path(set, index);
    if (!stat(path.text, &info))
        *size = info.st_size;
    else if (!clift_is_broken_link(errno))
        return clift_fail(err, CLIFT_EIO, "%s: %s", path.text, strerror(errno));
    return CLIFT_OK;
}

clift_status clift_images_write_catalogue(const clift_images *images, FILE *file, clift_error *err)
{
    clift_status status = CLIFT_OK;
    intmax_t size;

    for (int label = 0; label < images->class_count; label++) {
        const char *name = clift_images_class_name(images, label);
        fprintf(file, "%c%d 0 %s%c", name ? NAMED_CLASS : UNNAMED_CLASS, label, name ? name : "",
                0);
    }
    for (size_t i = 0; i < images->count && !(status = find_size(images, i, &size, err)); i++)
        fprintf(file, "%c%d %jd %s%c", IMAGE, clift_images_label(images, i), size,
                clift_images_name(images, i), 0);
    return status;
}

static clift_status take_line(clift_images *set, const char *line, clift_error *err)
{
    char *rest = (char *)line;
    const long label = *line ? strtol(line + 1, &rest, 10) : 0;
    (void)strtoimax(rest, &rest, 10);

    if (*rest++ == ' ' && label >= CLIFT_NO_LABEL) {
        if (*line == IMAGE && label < set->class_count)
            return clift_set_add(set, rest, (clift_image_entry){.label = (int)label}, err);
        if (*line != IMAGE && label >= 0 && label < CLIFT_MAX_CLASSES)
            return clift_set_add_class(set, (int)label, *line == NAMED_CLASS ? rest : NULL, err);
    }
    return clift_fail(err, CLIFT_EFORMAT, "the list of images is damaged");
}

clift_status clift_images_read_catalogue(FILE *file, clift_images **out, clift_error *err)
{
    clift_images *set = *out = calloc(1, sizeof *set);
    clift_status status =
        set ? clift_set_keep(set, "", &set->folder, err) : clift_out_of_memory(err);
    char *line = NULL;

    for (size_t room = 0; !status && getdelim(&line, &room, '\0', file) > 0 && !ferror(file);)
        status = take_line(set, line, err);
    if (!status && !feof(file))
        status = clift_read_failed("the list of images", errno, err);
    free(line);
    return status;
}
