#include "run/layouts.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/paths.h"
#include "base/util.h"
#include "genome/samples.h"

static const char *const TYPE_NAMES[] = {[CLIFT_STORED_FLOAT16] = "float16",
                                         [CLIFT_STORED_FLOAT32] = "float32",
                                         [CLIFT_STORED_INT8] = "int8",
                                         [CLIFT_STORED_INT32] = "int32",
                                         [CLIFT_STORED_INT64] = "int64"};

static json_t *save_dataset(const clift_dataset *dataset)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < dataset->rank; axis++)
        shape = clift_json_append(shape, json_integer((json_int_t)dataset->shape[axis]));
    return json_pack("{so ss so}", "name", clift_json_text(dataset->name), "type",
                     TYPE_NAMES[dataset->type], "shape", shape);
}

static json_t *save_layout(const clift_file_layout *file)
{
    json_t *datasets = json_array(), *classes = json_array();

    for (int d = 0; d < file->dataset_count; d++)
        datasets = clift_json_append(datasets, save_dataset(&file->datasets[d]));
    for (int i = 0; i < file->class_count; i++)
        classes = clift_json_append(classes, clift_json_text(file->class_names[i]));
    json_t *layout = json_pack("{so sI si so so}", "name", clift_json_text(file->name), "rows",
                               (json_int_t)file->samples, "width", file->width, "datasets",
                               datasets, "class_names", classes);
    if (!file->class_count)
        json_object_del(layout, "class_names");
    return layout;
}

json_t *clift_layouts_save(const clift_file_layout *files, int count)
{
    json_t *layouts = json_array();
    for (const clift_file_layout *file = files; file < files + count; file++)
        layouts = clift_json_append(layouts, save_layout(file));
    return layouts;
}

static bool load_dataset(json_t *saved, clift_dataset *dataset)
{
    const char *type;
    json_t *shape;

    if (json_unpack(saved, "{ss ss so}", "name", &dataset->name, "type", &type, "shape", &shape) ||
        json_array_size(shape) > CLIFT_MAX_ROW_RANK)
        return false;
    for (dataset->rank = 0; dataset->rank < (int)json_array_size(shape); dataset->rank++)
        dataset->shape[dataset->rank] = json_integer_value(json_array_get(shape, dataset->rank));
    for (dataset->type = 0; dataset->type < CLIFT_COUNT(TYPE_NAMES); dataset->type++)
        if (strcmp(type, TYPE_NAMES[dataset->type]) == 0)
            return true;
    return false;
}

/* Finds where `width` bases around each centre start. The names point into `text`, which the caller
 * frees. */
static clift_status read_centres(const char *lists, size_t samples, int width, clift_buffer *text,
                                 const char **names, int64_t *starts, clift_error *err)
{
    const clift_path path = clift_path_in(lists, CLIFT_CENTRES);
    clift_file file;
    clift_status status = clift_file_open(path.text, &file, err);

    if (!status)
        status = clift_file_fill(&file, 0, file.size, text, err);
    clift_file_close(&file);
    char *next = (char *)text->data;
    for (size_t sample = 0; !status && sample < samples; sample++) {
        names[sample] = strsep(&next, "\t");
        if (next) {
            const int64_t centre = strtoll(next, &next, 10);
            const bool is_reversed = clift_has_prefix(next, CLIFT_REVERSED);
            next += is_reversed ? strlen(CLIFT_REVERSED) : 0;
            starts[sample] = clift_central_start(centre, width, is_reversed);
        }
        if (!next || *next++ != '\n')
            status = clift_fail(err, CLIFT_EFORMAT, "the file is damaged");
    }
    return status ? clift_wrap(err, status, "cannot read %s", path.text) : CLIFT_OK;
}

static const char *name_of(const void *names, size_t sample)
{
    return ((const char *const *)names)[sample];
}

static clift_status add_coordinates(clift_table *table, const char *lists, size_t samples,
                                    int width, clift_allocations *memory, clift_error *err)
{
    const char **names = clift_allocate(memory, samples, sizeof *names);
    int64_t *starts = clift_allocate(memory, samples, sizeof *starts);
    int64_t *ends = clift_allocate(memory, samples, sizeof *ends);
    /* bpnet-shap writes int32, which is too small for a few plant and amphibian chromosomes. */
    clift_stored_type type = CLIFT_STORED_INT32;
    clift_buffer text = {0};

    if (memory->failed)
        return clift_out_of_memory(err);
    clift_status status = read_centres(lists, samples, width, &text, names, starts, err);
    if (!status)
        status = clift_table_add_strings(table, "coords_chrom", name_of, names, err);
    free(text.data);
    for (size_t sample = 0; sample < samples; sample++)
        if ((ends[sample] = starts[sample] + width) > INT32_MAX)
            type = CLIFT_STORED_INT64;
    if (status || (status = clift_table_add_integers(table, "coords_start", type, starts, err)))
        return status;
    return clift_table_add_integers(table, "coords_end", type, ends, err);
}

static clift_status add_class_names(clift_table *table, const json_t *saved,
                                    clift_allocations *memory, clift_error *err)
{
    const size_t count = json_array_size(saved);
    const char **names = clift_allocate(memory, count, sizeof *names);

    if (!names)
        return clift_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!(names[i] = json_string_value(json_array_get(saved, i))))
            return clift_fail(err, CLIFT_EFORMAT, "the record of the job is damaged");
    return clift_table_add_names(table, "class_names", names, count, err);
}

clift_status clift_layout_create_table(json_t *layout, const char *lists, clift_folder *folder,
                                       clift_table **out, clift_error *err)
{
    const char *name = json_string_value(json_object_get(layout, "name"));
    const json_t *saved = json_object_get(layout, "datasets");
    const json_t *classes = json_object_get(layout, "class_names");
    const size_t samples = clift_json_count(layout, "rows"), count = json_array_size(saved);
    const int width = (int)clift_json_count(layout, "width");
    clift_allocations memory = {0};
    clift_dataset *datasets = clift_allocate(&memory, count, sizeof *datasets);
    clift_status status;
    bool whole = name && count;

    *out = NULL;
    if (!datasets)
        return clift_out_of_memory(err);
    for (size_t d = 0; whole && d < count; d++)
        whole = load_dataset(json_array_get(saved, d), &datasets[d]);
    if (!whole)
        status =
            clift_fail(err, CLIFT_EFORMAT, "%s: the list of files in its record is damaged", lists);
    else if (!(status = clift_table_create(folder, name, samples, datasets, count, out, err)) &&
             width)
        status = add_coordinates(*out, lists, samples, width, &memory, err);
    if (!status && json_array_size(classes))
        status = add_class_names(*out, classes, &memory, err);
    clift_allocations_release(&memory);
    return status;
}
