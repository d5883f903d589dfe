#include "import/digest.h"

#include <errno.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static clift_status add_file(struct sha256_ctx *hash, const char *path, clift_error *err)
{
    uint8_t bytes[1 << 16];
    FILE *file = fopen(path, "re");
    while (file && !feof(file) && !ferror(file))
        sha256_update(hash, fread(bytes, 1, sizeof bytes, file), bytes);
    clift_status status = CLIFT_OK;
    if (!file || ferror(file))
        status = clift_fail(err, CLIFT_EIO, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return status;
}

clift_status clift_digest_files(const char *const *paths, size_t count, clift_digest *out,
                                clift_error *err)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (size_t i = 0; i < count; i++) {
        const clift_status status = add_file(&hash, paths[i], err);
        if (status)
            return status;
    }
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_digest(&hash, sizeof digest, digest);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(out->hex + 2 * i, 3, "%02x", digest[i]);
    return CLIFT_OK;
}
