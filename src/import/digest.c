#include "import/digest.h"

#include <nettle/sha2.h>

#include "base/util.h"

static clift_status add_file(struct sha256_ctx *hash, clift_file_location location,
                             clift_error *err)
{
    uint8_t bytes[1 << 16];
    clift_model_file source;
    clift_status status = clift_model_file_open_any(location.spool, location.path, &source, err);
    for (uint64_t offset = 0; !status && offset < source.file.size; offset += sizeof bytes) {
        const size_t size = CLIFT_MIN(sizeof bytes, source.file.size - offset);
        if (!(status = clift_model_file_read(&source, offset, bytes, size, err)))
            sha256_update(hash, size, bytes);
    }
    clift_file_close(&source.file);
    return status ? clift_wrap(err, status, "cannot read %s", location.path) : CLIFT_OK;
}

clift_status clift_digest_files(const clift_file_location *files, size_t count, clift_digest *out,
                                clift_error *err)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (size_t i = 0; i < count; i++) {
        const clift_status status = add_file(&hash, files[i], err);
        if (status)
            return status;
    }
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_digest(&hash, sizeof digest, digest);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(out->hex + 2 * i, 3, "%02x", digest[i]);
    return CLIFT_OK;
}
