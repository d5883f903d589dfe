#include "genome/spool.h"

#include "base/file.h"
#include "base/util.h"

clift_status clift_base_spool_append(clift_base_spool *spool, const uint8_t *bases, size_t count,
                                     clift_error *err)
{
    FILE *file = spool->file;
    size_t i = 0;
    if (spool->count % 2 && count > 0)
        putc_unlocked(spool->unpaired | bases[i++] << 4, file);
    for (; i + 1 < count; i += 2)
        putc_unlocked(bases[i] | bases[i + 1] << 4, file);
    if (i < count)
        spool->unpaired = bases[i];
    spool->count += count;
    return ferror_unlocked(file) ? clift_temporary_flush(file, err) : CLIFT_OK;
}

clift_status clift_base_spool_finish(clift_base_spool *spool, clift_error *err)
{
    if (spool->count % 2)
        putc(spool->unpaired, spool->file);
    return clift_temporary_flush(spool->file, err);
}

clift_status clift_base_spool_read(const clift_base_spool *spool, int64_t start, size_t count,
                                   uint8_t *bases, clift_error *err)
{
    uint8_t pairs[2048];
    for (const int64_t end = start + count; start < end;) {
        const int64_t first = start / 2;
        const int64_t size = CLIFT_MIN(CLIFT_CEIL_DIV(end, 2) - first, (int64_t)sizeof pairs);
        if (clift_temporary_read(spool->file, first, pairs, size, err))
            return CLIFT_EIO;
        for (const int64_t stop = CLIFT_MIN(end, 2 * (first + size)); start < stop; start++)
            *bases++ = (pairs[start / 2 - first] >> (start % 2 * 4)) & 0xf;
    }
    return CLIFT_OK;
}

void clift_base_spool_close(clift_base_spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    *spool = (clift_base_spool){0};
}
