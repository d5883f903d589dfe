#include "import/keras/h5_driver.h"

#include <stdlib.h>
#include <string.h>
#if H5_VERSION_GE(1, 14, 0)
#include <H5FDdevelop.h>
#endif

#include "base/util.h"
#include "import/model_file.h"

typedef struct {
    H5FD_t base;
    clift_model_file source;
    haddr_t end; /* of the addresses that HDF5 says are in use */
} driven_file;

/* HDF5 passes on only that a callback failed, and discards the file if it was being opened. */
static _Thread_local struct {
    clift_status status;
    clift_error cause;
} failure;

static herr_t close_file(H5FD_t *file)
{
    clift_file_close(&((driven_file *)file)->source.file);
    free(file);
    return 0;
}

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t largest)
{
    (void)flags, (void)largest;
    const clift_spool *const *spool = H5Pget_driver_info(access);
    driven_file *file = spool ? calloc(1, sizeof *file) : NULL;
    if (!file) {
        failure.status = clift_out_of_memory(&failure.cause);
        return NULL;
    }
    if (!(failure.status = clift_model_file_open_any(*spool, path, &file->source, &failure.cause)))
        return &file->base;
    close_file(&file->base);
    return NULL;
}

static haddr_t get_end(const H5FD_t *file, H5FD_mem_t type)
{
    (void)type;
    return ((const driven_file *)file)->end;
}

static herr_t set_end(H5FD_t *file, H5FD_mem_t type, haddr_t end)
{
    (void)type;
    ((driven_file *)file)->end = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t type)
{
    (void)type;
    return ((const driven_file *)file)->source.file.size;
}

/* HDF5 reads ahead, and expects zeros past the end. */
static herr_t read_bytes(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t offset, size_t size,
                         void *bytes)
{
    (void)type, (void)transfer;
    const clift_model_file *source = &((const driven_file *)file)->source;
    const size_t stored =
        offset < source->file.size ? CLIFT_MIN(size, source->file.size - offset) : 0;

    memset((char *)bytes + stored, 0, size - stored);
    if (!failure.status)
        failure.status = clift_model_file_read(source, offset, bytes, stored, &failure.cause);
    return failure.status ? -1 : 0;
}

static herr_t refuse_write(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t offset,
                           size_t size, const void *bytes)
{
    (void)file, (void)type, (void)transfer, (void)offset, (void)size, (void)bytes;
    return -1;
}

static hid_t driver(void)
{
    static const H5FD_class_t DRIVER = {
#if H5_VERSION_GE(1, 14, 0)
        .version = H5FD_CLASS_VERSION,
        .value = H5_VFD_RESERVED, /* the first that is not HDF5's own */
#endif
        .name = "clift",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .fapl_size = sizeof(const clift_spool *),
        .open = open_file,
        .close = close_file,
        .get_eoa = get_end,
        .set_eoa = set_end,
        .get_eof = get_size,
        .read = read_bytes,
        .write = refuse_write,
    };
    static hid_t id = H5I_INVALID_HID;
    if (H5Iget_type(id) != H5I_VFL)
        id = H5FDregister(&DRIVER);
    return id;
}

static herr_t note_truncation(unsigned depth, const H5E_error2_t *error, void *truncated)
{
    (void)depth;
    *(bool *)truncated |= error->min_num == H5E_TRUNCATED;
    return 0;
}

clift_status clift_h5_open_model(const clift_spool *spool, const char *path, hid_t *file,
                                 clift_error *err)
{
    bool truncated = false;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    *file = H5I_INVALID_HID;
    failure.status = CLIFT_OK;
    if (H5Pset_driver(access, driver(), &spool) < 0)
        failure.status = clift_out_of_memory(&failure.cause);
    else if ((*file = H5Fopen(path, H5F_ACC_RDONLY, access)) < 0)
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_truncation, &truncated);
    H5Pclose(access);
    if (*file >= 0)
        return CLIFT_OK;
    clift_error_set(err, "the file is truncated%s" CLIFT_FETCH_AGAIN,
                    truncated ? "" : " or damaged");
    return clift_h5_outcome(CLIFT_EFORMAT, err);
}

clift_status clift_h5_outcome(clift_status status, clift_error *err)
{
    return failure.status ? clift_fail(err, failure.status, "%s", failure.cause.message) : status;
}
