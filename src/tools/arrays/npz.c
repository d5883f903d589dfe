#include "tools/arrays/npz.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include <archive.h>
#include <archive_entry.h>

#include "base/paths.h"

#define SUFFIX ".npy"

struct clift_npz_member {
    struct archive *archive;
    struct archive_entry *entry;
};

static clift_status failed(struct archive *archive, clift_error *err)
{
    const char *cause = archive_error_string(archive);
    if (archive_errno(archive) == ENOMEM)
        return clift_out_of_memory(err);
    if (archive_errno(archive) == EIO)
        return clift_fail(err, CLIFT_EIO, "cannot read it: %s", strerror(EIO));
    return clift_fail(err, CLIFT_EFORMAT, "it is truncated or damaged (%s)" CLIFT_FETCH_AGAIN,
                      archive_format(archive) && cause ? cause : "its zip directory is missing");
}

uint64_t clift_npz_size(const clift_npz_member *member)
{
    return archive_entry_size(member->entry);
}

clift_status clift_npz_read(clift_npz_member *member, void *bytes, size_t size, size_t *count,
                            clift_error *err)
{
    const la_ssize_t got = archive_read_data(member->archive, bytes, size);
    *count = got < 0 ? 0 : got;
    return got < 0 ? failed(member->archive, err) : CLIFT_OK;
}

static clift_status visit_members(struct archive *archive, int descriptor, clift_npz_visitor *visit,
                                  void *context, clift_error *err)
{
    enum { BLOCK = 1 << 16 };
    clift_npz_member member = {archive, NULL};
    clift_status status = CLIFT_OK;

    archive_read_support_format_zip_seekable(archive);
    if (lseek(descriptor, 0, SEEK_SET) || archive_read_open_fd(archive, descriptor, BLOCK))
        return failed(archive, err);
    for (int result;
         !status && (result = archive_read_next_header(archive, &member.entry)) != ARCHIVE_EOF;) {
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return failed(archive, err);
        const char *path = archive_entry_pathname(member.entry);
        if (path && fnmatch("*" SUFFIX, path, 0) == 0)
            status = visit(context,
                           clift_path_of("%.*s", (int)(strlen(path) - strlen(SUFFIX)), path).text,
                           &member, err);
    }
    return status;
}

clift_status clift_npz_walk(const clift_file *file, clift_npz_visitor *visit, void *context,
                            clift_error *err)
{
    struct archive *archive = archive_read_new();
    /* libarchive drops a name that the locale cannot encode. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    const clift_status status =
        archive ? visit_members(archive, fileno(file->stream), visit, context, err)
                : clift_out_of_memory(err);
    archive_read_free(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return status;
}
