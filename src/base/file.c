#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/hfile.h>
#include <htslib/hts_log.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

clift_status clift_file_open(const char *path, int *descriptor, clift_error *err)
{
    *descriptor = -1;
    if (strstr(path, "://"))
        return clift_fail(err, CLIFT_EINVAL, "URLs are not fetched; download the file first");
    struct stat info;
    if (!stat(path, &info) && S_ISDIR(info.st_mode))
        return clift_fail(err, CLIFT_EIO, "this is a folder, not a file");
    if ((*descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return clift_fail(err, CLIFT_EIO, "cannot open: %s", strerror(errno));
    return CLIFT_OK;
}

clift_status clift_file_open_bgzf(const char *path, BGZF **out, clift_error *err)
{
    *out = NULL;
    int descriptor;
    const clift_status status = clift_file_open(path, &descriptor, err);
    if (status)
        return status;
    hts_set_log_level(HTS_LOG_OFF); /* it would print the failures that it also returns */
    hFILE *file = hdopen(descriptor, "r");
    if (!file) {
        close(descriptor);
        return clift_out_of_memory(err);
    }
    if (!(*out = bgzf_hopen(file, "r"))) {
        hclose_abruptly(file);
        return clift_fail(err, CLIFT_EIO, "cannot read: %s", strerror(errno));
    }
    return CLIFT_OK;
}

void clift_file_close_bgzf(BGZF *file)
{
    if (!file)
        return;
    hclearerr(file->fp); /* or htslib returns early, and keeps its buffers */
    bgzf_close(file);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static clift_status fail_temporary(clift_error *err)
{
    return clift_fail(err, CLIFT_EIO,
                      "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                      temporary_folder(), strerror(errno));
}

clift_status clift_temporary_open(FILE **out, clift_error *err)
{
    *out = NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/clift-XXXXXX", temporary_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return fail_temporary(err);
    unlink(path);
    if (!(*out = fdopen(descriptor, "w+"))) {
        close(descriptor);
        return clift_out_of_memory(err);
    }
    return CLIFT_OK;
}

clift_status clift_temporary_flush(FILE *file, clift_error *err)
{
    return fflush(file) || ferror(file) ? fail_temporary(err) : CLIFT_OK;
}
