#include "store/h5_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#include "base/util.h"
#include "store/chunk.h"
#include "store/h5_cache.h"

/* Fixed, because HDF5 would let its cache of chunk index nodes grow with the rows. */
enum { METADATA_CACHE_SIZE = 512 << 10 };

typedef struct {
    H5FD_t base; /* HDF5's part comes first */
    int descriptor;
    int *cause;
    haddr_t allocated, written;
} driver_file;

static void note_failure(const driver_file *file)
{
    if (!*file->cause)
        *file->cause = errno;
}

static H5FD_t *open_file(const char *path, unsigned flags, hid_t access, haddr_t max_address)
{
    (void)max_address;
    int *const *cause = H5Pget_driver_info(access);
    /* HDF5 first tries without creating, to see whether it has the file open already. */
    driver_file *file = cause && flags & H5F_ACC_CREAT ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    file->cause = *cause;
    if ((file->descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) < 0)
        note_failure(file);
    return &file->base;
}

static herr_t close_file(H5FD_t *base)
{
    driver_file *file = (driver_file *)base;
    if (ftruncate(file->descriptor, file->allocated))
        note_failure(file);
    if (close(file->descriptor))
        note_failure(file);
    free(file);
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t type)
{
    (void)type;
    return ((const driver_file *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t type, haddr_t end)
{
    (void)type;
    ((driver_file *)base)->allocated = end;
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
    const driver_file *file = (driver_file *)base;
    size_t done = 0;
    for (ssize_t step = 1; done < size && step > 0; done += CLIFT_MAX(step, 0))
        if ((step = pread(file->descriptor, (char *)bytes + done, size - done, address + done)) < 0)
            note_failure(file);
    memset((char *)bytes + done, 0, size - done); /* allocated, but not yet written */
    return 0;
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                          size_t size, const void *bytes)
{
    (void)type, (void)transfer;
    driver_file *file = (driver_file *)base;
    for (size_t done = 0; done < size;) {
        const ssize_t step =
            pwrite(file->descriptor, (const char *)bytes + done, size - done, address + done);
        if (step < 0) {
            note_failure(file);
            break;
        }
        done += step;
    }
    file->written = CLIFT_MAX(file->written, address + size);
    return 0;
}

static const H5FD_class_t DRIVER = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = H5_VFD_RESERVED + 1, /* from the range that needs no registration */
#endif
    .name = "clift",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG, /* closing the file closes its datasets */
    .fapl_size = sizeof(int *),
    .open = open_file,
    .close = close_file,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_written,
    .read = read_bytes,
    .write = write_bytes,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

bool clift_h5_output_create(clift_h5_output *output, const char *path)
{
    int *const cause = &output->cause;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    if ((output->driver = H5FDregister(&DRIVER)) > 0 &&
        H5Pset_driver(access, output->driver, &cause) >= 0 &&
        clift_h5_limit_cache(access, METADATA_CACHE_SIZE) &&
        H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18) >= 0)
        output->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    return output->file > 0 && !output->cause;
}

bool clift_h5_output_close(clift_h5_output *output)
{
    const bool closed = output->file <= 0 || H5Fclose(output->file) >= 0;
    if (output->driver > 0)
        H5FDunregister(output->driver);
    output->file = output->driver = H5I_INVALID_HID;
    return closed && !output->cause;
}

hid_t clift_h5_output_dataset(const clift_h5_output *output, const char *path, hid_t type, int rank,
                              hsize_t *dims, size_t chunk_rows)
{
    const hid_t space = H5Screate_simple(rank, dims, NULL);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), layout = H5Pcreate(H5P_DATASET_CREATE);
    dims[0] = chunk_rows;

    hid_t made = H5I_INVALID_HID;
    if (H5Pset_create_intermediate_group(links, 1) >= 0 &&
        H5Pset_obj_track_times(layout, false) >= 0 &&
        (!chunk_rows || (H5Pset_chunk(layout, rank, dims) >= 0 && H5Pset_shuffle(layout) >= 0 &&
                         H5Pset_deflate(layout, CLIFT_DEFLATE_LEVEL) >= 0)))
        made = H5Dcreate2(output->file, path, type, space, links, layout, H5P_DEFAULT);
    H5Pclose(layout);
    H5Pclose(links);
    H5Sclose(space);
    return made;
}
