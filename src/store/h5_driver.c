#include "store/h5_driver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

typedef struct {
    H5FD_t base; /* HDF5's part comes first */
    clift_h5_bytes *bytes;
    haddr_t written;
} driver_file;

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t max_address)
{
    (void)path, (void)max_address;
    clift_h5_bytes *const *bytes = H5Pget_driver_info(access);
    /* HDF5 first tries without creating, to see whether it has the file open already. */
    driver_file *file = bytes && flags & H5F_ACC_CREAT ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    file->bytes = *bytes;
    return &file->base;
}

static herr_t close_file(H5FD_t *base)
{
    free(base);
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t type)
{
    (void)type;
    return ((const driver_file *)base)->bytes->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t type, haddr_t end)
{
    (void)type;
    ((driver_file *)base)->bytes->allocated = end;
    return 0;
}

static haddr_t get_written(const H5FD_t *base, H5FD_mem_t type)
{
    (void)type;
    return ((const driver_file *)base)->written;
}

static herr_t read_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t size, void *bytes)
{
    (void)type, (void)transfer;
    clift_appender *out = &((driver_file *)base)->bytes->out;
    size_t done = 0;
    for (ssize_t step = 1; done < size && step > 0; done += CLIFT_MAX(step, 0))
        if ((step = pread(out->descriptor, (char *)bytes + done, size - done, address + done)) <
                0 &&
            !out->cause)
            out->cause = errno;
    memset((char *)bytes + done, 0, size - done); /* allocated, but not yet written */
    return 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                          size_t size, const void *bytes)
{
    (void)type, (void)transfer;
    driver_file *file = (driver_file *)base;
    clift_appender_write_at(&file->bytes->out, address, bytes, size);
    file->written = CLIFT_MAX(file->written, address + size);
    return 0;
}

const H5FD_class_t clift_h5_driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED + 1, /* from the range that needs no registration */
#endif
    .name = "clift",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG, /* closing the file closes its datasets */
    .fapl_size = sizeof(clift_h5_bytes *),
    .open = open_file,
    .close = close_file,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_written,
    .read = read_bytes,
    .write = write_bytes,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};
