#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"

clift_status clift_file_open(const char *path, clift_file *file, clift_error *err)
{
    struct stat info;
    *file = (clift_file){0};
    /* Without O_NONBLOCK, a named pipe would make this wait for ever. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &info) || !(file->stream = fdopen(descriptor, "r"))) {
        file->cause = errno;
        if (descriptor >= 0)
            close(descriptor);
        return clift_fail(err, CLIFT_EIO, "%s", strerror(file->cause));
    }
    file->size = info.st_size;
    return S_ISREG(info.st_mode) ? CLIFT_OK
                                 : clift_fail(err, CLIFT_EIO, "this is not a regular file");
}

void clift_file_close(clift_file *file)
{
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
}

static clift_status truncated(clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "the file is truncated" CLIFT_FETCH_AGAIN);
}

clift_status clift_file_read(const clift_file *file, uint64_t offset, void *data, size_t size,
                             clift_error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread(fileno(file->stream), (char *)data + done, size - done, offset + done);
        if (count == 0)
            return truncated(err);
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return clift_fail(err, CLIFT_EIO, "%s", strerror(errno));
    }
    return CLIFT_OK;
}

clift_status clift_file_fill(const clift_file *file, uint64_t offset, uint64_t size,
                             clift_buffer *buffer, clift_error *err)
{
    if (offset > file->size || size > file->size - offset) /* before allocating that much */
        return truncated(err);
    if (clift_buffer_resize(buffer, size, err))
        return CLIFT_ENOMEM;
    buffer->data[size] = '\0';
    return clift_file_read(file, offset, buffer->data, size, err);
}

bool clift_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

static clift_status open_standard_input(int *descriptor, clift_error *err)
{
    /* Such a file is usually an accident, so reading either could be the wrong choice. */
    if (clift_path_probe("-") == CLIFT_PATH_FILE)
        return clift_fail(err, CLIFT_EINVAL,
                          "a file has this name too; write ./- for that file, or /dev/stdin");
    if ((*descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) < 0)
        return clift_fail(err, CLIFT_EIO, "cannot read standard input: %s", strerror(errno));
    return CLIFT_OK;
}

clift_status clift_descriptor_open(const char *path, int *descriptor, clift_error *err)
{
    *descriptor = -1;
    if (clift_is_standard_input(path))
        return open_standard_input(descriptor, err);
    if (strstr(path, "://"))
        return clift_fail(err, CLIFT_EINVAL, "URLs are not fetched; download the file first");
    if (clift_path_probe("%s", path) == CLIFT_PATH_FOLDER)
        return clift_fail(err, CLIFT_EIO, "this is a folder, not a file");
    if ((*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return clift_fail(err, CLIFT_EIO, "cannot open: %s", strerror(errno));
    return CLIFT_OK;
}

clift_status clift_replace_file(const char *folder, const char *name, FILE *content,
                                clift_error *err)
{
    const clift_path path = clift_path_in(folder, name), next = clift_path_of("%s.new", path.text);
    FILE *file = fopen(next.text, "we");
    const bool replaced = file && clift_copy_stream(content, file) && !fflush(file) &&
                          !fsync(fileno(file)) && !rename(next.text, path.text);
    const int cause = errno;

    if (file)
        fclose(file);
    return replaced ? CLIFT_OK : clift_write_failed(folder, name, cause, err);
}

static clift_status fail_temporary(clift_error *err)
{
    return clift_fail(err, CLIFT_EIO,
                      "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                      clift_temporary_folder(), strerror(errno));
}

FILE *clift_temporary_create(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    bool is_nameless = descriptor >= 0;

    if (!is_nameless && (errno == EOPNOTSUPP || errno == EISDIR)) { /* as on NFS and Lustre */
        clift_path path = clift_path_in(folder, ".clift-XXXXXX");
        is_nameless = (descriptor = mkostemp(path.text, O_CLOEXEC)) >= 0 && !unlink(path.text);
    }
    FILE *file = is_nameless ? fdopen(descriptor, "w+") : NULL;
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

clift_status clift_temporary_open(FILE **out, clift_error *err)
{
    return (*out = clift_temporary_create(clift_temporary_folder())) ? CLIFT_OK
                                                                     : fail_temporary(err);
}

clift_status clift_temporary_read(FILE *file, uint64_t offset, void *data, size_t size,
                                  clift_error *err)
{
    return clift_file_read(&(clift_file){.stream = file}, offset, data, size, err)
               ? clift_wrap(err, CLIFT_EIO, "cannot read a temporary file")
               : CLIFT_OK;
}

clift_status clift_temporary_flush(FILE *file, clift_error *err)
{
    return fflush(file) || ferror(file) ? fail_temporary(err) : CLIFT_OK;
}
