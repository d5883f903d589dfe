/* TF-MoDISco's results, as modisco-lite and TF-MoDISco 2 save them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/paths.h"
#include "motif/readers.h"
#include "store/h5_input.h"

enum { MOST_MEMBERS = 4096 }; /* of a group; HDF5 takes quadratic time to list them */

/* A pattern's core runs between the outermost positions with this share of the largest
 * contribution, as in TF-MoDISco's reports and Fi-NeMo. */
static const float CORE_SHARE = 0.3F;

/* Starts as {0}. */
typedef struct {
    char **names;
    size_t count;
} members;

static void release_members(members *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* pattern_2 comes before pattern_10. */
static clift_status list_members(clift_h5_input *file, const char *group, members *list,
                                 clift_error *err)
{
    for (; list->count <= MOST_MEMBERS; list->count++) {
        if (!CLIFT_GROW(list->names, list->count))
            return clift_out_of_memory(err);
        const clift_status status =
            clift_h5_input_member(file, group, list->count, &list->names[list->count], err);
        if (status || !list->names[list->count]) {
            qsort(list->names, list->count, sizeof *list->names, compare_names);
            return status;
        }
    }
    return clift_fail(err, CLIFT_EFORMAT, "%s: the group %s has more than %d members",
                      clift_h5_input_path(file), group, MOST_MEMBERS);
}

static bool is_member(const members *list, const char *name)
{
    return bsearch(&name, list->names, list->count, sizeof *list->names, compare_names);
}

/* @param length the rows that it must have; or 0, and it becomes those that it has. */
static clift_status read_matrix(clift_h5_input *file, const char *dataset, size_t *length,
                                float (*values)[4], clift_error *err)
{
    clift_extent extent;
    const clift_status status = clift_h5_input_extent(file, dataset, &extent, err);
    if (status)
        return status;
    if (extent.rank != 1 || extent.row_values != 4 || !extent.rows ||
        extent.rows > CLIFT_LONGEST_MATRIX || (*length && extent.rows != *length))
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s: %s must have four columns, and a row for each of the pattern's 1 to "
                          "%d positions",
                          clift_h5_input_path(file), dataset, CLIFT_LONGEST_MATRIX);
    *length = extent.rows;
    return clift_h5_input_floats(file, dataset, 0, extent.rows, *values, err);
}

static float magnitude(const float scores[4])
{
    return fabsf(scores[0]) + fabsf(scores[1]) + fabsf(scores[2]) + fabsf(scores[3]);
}

static clift_status read_pattern(clift_motif_builder *builder, clift_h5_input *file,
                                 const char *group, const char *pattern, int sign, clift_error *err)
{
    float frequencies[CLIFT_LONGEST_MATRIX][4], scores[CLIFT_LONGEST_MATRIX][4], largest = 0;
    size_t start = 0, end = 0;
    clift_status status;

    if ((status = read_matrix(file, clift_path_of("%s/%s/sequence", group, pattern).text, &end,
                              frequencies, err)) ||
        (status = read_matrix(file, clift_path_of("%s/%s/contrib_scores", group, pattern).text,
                              &end, scores, err)))
        return status;
    for (size_t i = 0; i < end; i++)
        largest = fmaxf(largest, magnitude(scores[i]));
    while (magnitude(scores[start]) < CORE_SHARE * largest)
        start++;
    while (magnitude(scores[end - 1]) < CORE_SHARE * largest)
        end--;

    clift_path name = clift_path_of("%s.%s", group, pattern);
    status = clift_add_matrix(
        builder, (clift_motif){name.text, end - start, frequencies + start, .sign = sign}, err);
    return status ? clift_wrap(err, status, "%s", builder->path) : CLIFT_OK;
}

static clift_status read_group(clift_motif_builder *builder, clift_h5_input *file,
                               const char *group, int sign, clift_error *err)
{
    members patterns = {0};
    clift_status status = list_members(file, group, &patterns, err);
    for (size_t i = 0; !status && i < patterns.count; i++)
        status = read_pattern(builder, file, group, patterns.names[i], sign, err);
    release_members(&patterns);
    return status;
}

clift_status clift_read_modisco(clift_motif_builder *builder, clift_error *err)
{
    clift_h5_input *file;
    members groups = {0};
    clift_status status;

    if (!(status = clift_h5_input_open(builder->path, &file, err)))
        status = list_members(file, "/", &groups, err);
    if (!status && is_member(&groups, "pos_patterns"))
        status = read_group(builder, file, "pos_patterns", 1, err);
    if (!status && is_member(&groups, "neg_patterns"))
        status = read_group(builder, file, "neg_patterns", -1, err);
    if (!status && !builder->set->count)
        status = clift_fail(err, CLIFT_EFORMAT, "%s %s", builder->path,
                            is_member(&groups, "metacluster_idx_to_submetacluster_results")
                                ? "has the layout of the original TF-MoDISco; convert it with "
                                  "modisco convert -i OLD.h5 -o NEW.h5"
                                : "has no motifs; expected TF-MoDISco's results, with patterns in "
                                  "pos_patterns or neg_patterns");
    release_members(&groups);
    clift_h5_input_close(file);
    return status;
}
