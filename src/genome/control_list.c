#include "genome/control_list.h"

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

enum { WIDTH_MAX = 100000 };

static clift_status check_smoothing(double sigma, double width, clift_error *err)
{
    if (isfinite(sigma) && sigma > 0 && width >= 1 && width <= WIDTH_MAX && width == floor(width))
        return CLIFT_OK;
    return clift_fail(err, CLIFT_EINVAL,
                      "smoothing needs a sigma above 0 and a whole width from 1 to %d, not %g "
                      "and %g",
                      WIDTH_MAX, sigma, width);
}

clift_status clift_control_track_check(const clift_control_track *track, clift_error *err)
{
    const bool is_smoothed = track->sigma != 0 || track->width != 0;
    return is_smoothed ? check_smoothing(track->sigma, track->width, err) : CLIFT_OK;
}

clift_status clift_control_list_add(clift_control_list *list, clift_control_track track,
                                    clift_error *err)
{
    if (!CLIFT_GROW(list->tracks, list->count) || !(track.path = strdup(track.path)))
        return clift_out_of_memory(err);
    list->tracks[list->count++] = track;
    return CLIFT_OK;
}

void clift_control_list_clear(clift_control_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free((char *)list->tracks[i].path);
    free(list->tracks);
    *list = (clift_control_list){0};
}

static clift_status add_track(clift_control_list *list, int task, const json_t *source,
                              json_t *smoothing, clift_error *err)
{
    if (json_string_length(source) == 0)
        return clift_fail(err, CLIFT_EFORMAT, "bias.source must list the paths of bigWigs");
    double sigma = 0, width = 0;
    if (!clift_json_absent(smoothing)) {
        if (json_unpack(smoothing, "[FF!]", &sigma, &width))
            return clift_fail(err, CLIFT_EFORMAT,
                              "each entry of bias.smoothing must be null or [sigma, width]");
        const clift_status status = check_smoothing(sigma, width, err);
        if (status)
            return status;
    }
    const clift_control_track track = {json_string_value(source), task, sigma, (int)width};
    return clift_control_list_add(list, track, err);
}

static clift_status add_task(clift_control_list *list, int task, const json_t *entry,
                             clift_error *err)
{
    const json_t *bias = json_object_get(entry, "bias");
    if (json_is_object(entry) && clift_json_absent(bias))
        return CLIFT_OK;
    const json_t *sources = json_object_get(bias, "source");
    const json_t *smoothing = json_object_get(bias, "smoothing");
    if (!json_is_array(sources))
        return clift_fail(err, CLIFT_EFORMAT, "bias.source must be a list of bigWigs");
    const size_t count = json_array_size(sources);
    if (count > 0 && !clift_json_absent(smoothing) && json_array_size(smoothing) != count)
        return clift_fail(err, CLIFT_EFORMAT,
                          "bias.smoothing must have an entry, null or [sigma, width], for each of "
                          "the %zu in bias.source",
                          count);
    clift_status status = CLIFT_OK;
    for (size_t i = 0; i < count && !status; i++)
        status =
            add_track(list, task, json_array_get(sources, i), json_array_get(smoothing, i), err);
    return status;
}

static clift_status add_tasks(clift_control_list *list, const json_t *root, clift_error *err)
{
    int task = 0;
    do {
        const json_t *entry = json_object_get(root, clift_named("%d", task).text);
        if (!entry)
            return clift_fail(err, CLIFT_EFORMAT,
                              "there is no task \"%d\"; expected bpnet's input data, an object "
                              "whose keys are \"0\", \"1\" and so on",
                              task);
        const clift_status status = add_task(list, task, entry, err);
        if (status)
            return clift_wrap(err, status, "task \"%d\"", task);
    } while ((size_t)++task < json_object_size(root));
    return CLIFT_OK;
}

clift_status clift_control_list_read(clift_control_list *list, const char *path, clift_error *err)
{
    json_t *root;
    clift_status status = clift_json_file_read(path, &root, err);
    if (status)
        return status;
    status = add_tasks(list, root, err);
    json_decref(root);
    return status ? clift_wrap(err, status, "%s", path) : CLIFT_OK;
}
