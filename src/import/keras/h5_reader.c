#include "import/keras/h5_reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "import/bfloat16.h"
#include "import/model_file.h"

enum { MAX_STRINGS = CLIFT_MAX_LAYER_CALLS * CLIFT_MAX_LAYER_WEIGHTS };

void clift_h5_drop(hid_t id)
{
    if (id > 0)
        H5Idec_ref(id);
}

static clift_status unreadable(const char *name, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "the file is damaged (%s cannot be read)" CLIFT_FETCH_AGAIN, name);
}

static herr_t refuse_link(const char *parent_file, const char *parent_group, const char *file,
                          const char *object, unsigned *flags, hid_t access, void *refused)
{
    (void)parent_file, (void)parent_group, (void)file, (void)object, (void)flags, (void)access;
    *(bool *)refused = true;
    return -1;
}

static clift_status stored_elsewhere(const char *name, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT,
                      "%s is kept in another file, which is not supported; save the model again "
                      "with Keras",
                      name);
}

clift_status clift_h5_open_member(hid_t group, const char *name, hid_t *member, clift_error *err)
{
    bool external = false;
    const hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    *member = H5Pset_elink_cb(access, refuse_link, &external) < 0 ? H5I_INVALID_HID
                                                                  : H5Oopen(group, name, access);
    clift_h5_drop(access);
    if (*member >= 0)
        return CLIFT_OK;
    return external ? stored_elsewhere(name, err) : unreadable(name, err);
}

void clift_h5_strings_release(clift_h5_strings *strings)
{
    for (int i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (clift_h5_strings){0};
}

/* `cells` holds pointers that HDF5 allocated if `width` is 0, and else padded texts. */
static clift_status append_strings(clift_h5_strings *strings, void *cells, int count, size_t width,
                                   clift_error *err)
{
    bool complete = true;
    for (int i = 0; i < count; i++) {
        char *cell = width ? (char *)cells + i * width : ((char **)cells)[i];
        complete = complete && CLIFT_GROW(strings->items, strings->count) &&
                   (strings->items[strings->count++] =
                        width ? strndup(cell, width) : strdup(cell ? cell : ""));
        if (!width)
            H5free_memory(cell);
    }
    return complete ? CLIFT_OK : clift_out_of_memory(err);
}

static clift_status read_attribute(hid_t object, const char *name, clift_h5_strings *strings,
                                   clift_error *err)
{
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool variable = H5Tis_variable_str(type) > 0;
    const size_t width = variable ? sizeof(char *) : H5Tget_size(type);
    void *cells = NULL;
    clift_status status;

    const bool plausible = count > 0 && count <= MAX_STRINGS - strings->count && width &&
                           width <= (size_t)(CLIFT_MAX_DESCRIPTION / count) &&
                           H5Tget_class(type) == H5T_STRING;
    if (count == 0) /* an empty list, whose type is float */
        status = CLIFT_OK;
    else if (plausible && !(cells = calloc(count, width)))
        status = clift_out_of_memory(err);
    else if (!plausible || H5Aread(attribute, type, cells) < 0)
        status = unreadable(name, err);
    else
        status = append_strings(strings, cells, (int)count, variable ? 0 : width, err);
    free(cells);
    clift_h5_drop(space);
    clift_h5_drop(type);
    clift_h5_drop(attribute);
    return status;
}

clift_status clift_h5_read_strings(hid_t object, const char *name, clift_h5_strings *strings,
                                   clift_error *err)
{
    if (H5Aexists(object, name))
        return read_attribute(object, name, strings, err);
    clift_status status = CLIFT_OK;
    for (int i = 0; !status; i++) {
        const clift_name_buffer piece = clift_named("%s%d", name, i);
        if (!H5Aexists(object, piece.text))
            break;
        status = read_attribute(object, piece.text, strings, err);
    }
    return status;
}

/* HDF5 has no such type, so h5py stores two opaque bytes. Only some versions of Keras name it. */
static bool is_bfloat16(hid_t type)
{
    return H5Tget_class(type) == H5T_OPAQUE && H5Tget_size(type) == sizeof(uint16_t);
}

static clift_status check_storage(hid_t dataset, const char *name, clift_error *err)
{
    const hid_t creation = H5Dget_create_plist(dataset), type = H5Dget_type(dataset);
    const hid_t space = H5Dget_space(dataset);
    const double needed = (double)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    const double stored = (double)H5Dget_storage_size(dataset);
    clift_status status = CLIFT_OK;
    if (H5Pget_external_count(creation) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL)
        status = stored_elsewhere(name, err);
    /* Values that were never written would be read as zeros. */
    else if ((H5Tget_class(type) != H5T_FLOAT && !is_bfloat16(type)) || !stored)
        status = clift_fail(err, CLIFT_EFORMAT, "%s holds no floating-point values", name);
    else if (needed > (H5Pget_nfilters(creation) > 0
                           ? CLIFT_MAX_EXPANSION * stored + CLIFT_EXPANSION_SLACK
                           : stored))
        status = clift_fail(
            err, CLIFT_EFORMAT,
            "the file is damaged (%s claims more values than it holds)" CLIFT_FETCH_AGAIN, name);
    clift_h5_drop(space);
    clift_h5_drop(type);
    clift_h5_drop(creation);
    return status;
}

static clift_status read_values(hid_t dataset, const char *name, clift_weight *weight,
                                clift_error *err)
{
    const hid_t type = H5Dget_type(dataset);
    const bool widens = is_bfloat16(type);
    uint16_t *stored = widens ? malloc(weight->count * sizeof *stored) : NULL;
    clift_status status = CLIFT_OK;

    if (widens && !stored)
        status = clift_out_of_memory(err);
    else if (H5Dread(dataset, widens ? type : H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                     widens ? (void *)stored : weight->values) < 0)
        status = unreadable(name, err);
    else if (widens)
        clift_floats_from_bfloat16(stored, weight->count, weight->values);
    free(stored);
    clift_h5_drop(type);
    return status;
}

clift_status clift_h5_read_weight(hid_t group, const char *name, clift_weight *weight,
                                  clift_network *network, clift_error *err)
{
    hid_t dataset, space = H5I_INVALID_HID;
    hsize_t extent[H5S_MAX_RANK];
    int64_t dims[H5S_MAX_RANK];
    clift_status status;

    if ((status = clift_h5_open_member(group, name, &dataset, err)) ||
        (status = check_storage(dataset, name, err)))
        goto done;
    space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = (int64_t)extent[axis];
    if (!(status = clift_weight_allocate(weight, rank, dims, network, err)))
        status = read_values(dataset, name, weight, err);
done:
    clift_h5_drop(space);
    clift_h5_drop(dataset);
    return status;
}
