#include "genome/bigwig_reader.h"

#include <bigWig.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/read_error.h"
#include "base/util.h"
#include "genome/bigwig_values.h"
#include "genome/names.h"

struct clift_bigwig_reader {
    bigWigFile_t *file; /* for the header and the contigs */
    clift_bigwig_values values;
    int *ids; /* the file's number for each contig of the genome, or -1 */
};

/* The start of a bigWig, in the byte order that libBigWig assumes: the machine's. */
typedef struct {
    uint32_t magic;
    uint16_t version, zoom_levels;
    uint64_t contigs_offset, data_offset, index_offset;
} file_header;

enum { FIRST_VERSION_ENDING_IN_MAGIC = 4 };

static clift_status fail_damaged(clift_error *err)
{
    if (clift_read_has_failed())
        return clift_fail_to_read(err);
    return clift_fail(err, CLIFT_EFORMAT,
                      "the bigWig is damaged or truncated; copy the file again");
}

static bool has_magic_at(int descriptor, uint64_t offset, uint32_t magic)
{
    uint32_t found;
    return pread(descriptor, &found, sizeof found, offset) == sizeof found && found == magic;
}

static clift_status check_format(uint32_t magic, clift_error *err)
{
    static const uint32_t BIGBED = 0x8789f2eb, GZIP = 0x8b1f;
    if (magic == BIGWIG_MAGIC)
        return CLIFT_OK;
    return clift_fail(
        err, CLIFT_EFORMAT, "%s",
        magic == __builtin_bswap32(BIGWIG_MAGIC)
            ? "this bigWig is big-endian, and clift reads only little-endian ones; rewrite it with "
              "bigWigToBedGraph and bedGraphToBigWig"
        : magic == BIGBED          ? "this is a bigBed, not a bigWig; give a track of signal"
        : (magic & 0xffff) == GZIP ? "this is not a bigWig, but gzip; unpack it, and convert a "
                                     "bedGraph with bedGraphToBigWig"
                                   : "this is not a bigWig; convert a bedGraph with "
                                     "bedGraphToBigWig, and repeat a failed download");
}

/* libBigWig prints its errors, and notices a truncated file only on reading the lost part. */
static clift_status check_signatures(int descriptor, uint64_t *file_size, clift_error *err)
{
    struct stat info;
    file_header header = {0};

    if (fstat(descriptor, &info))
        return clift_fail_to_read(err);
    if (!S_ISREG(info.st_mode))
        return clift_fail(err, CLIFT_EIO, "a bigWig must be a regular file, not a pipe");
    if ((*file_size = info.st_size) == 0)
        return clift_fail(err, CLIFT_EFORMAT, "the file is empty");
    const ssize_t size = pread(descriptor, &header, sizeof header, 0);
    const clift_status status =
        size < 0 ? clift_fail_to_read(err) : check_format(header.magic, err);
    if (status)
        return status;
    if (size != sizeof header ||
        (header.version >= FIRST_VERSION_ENDING_IN_MAGIC &&
         !has_magic_at(descriptor, info.st_size - sizeof header.magic, BIGWIG_MAGIC)) ||
        !has_magic_at(descriptor, header.contigs_offset, CIRTREE_MAGIC) ||
        (header.index_offset && !has_magic_at(descriptor, header.index_offset, IDX_MAGIC)))
        return fail_damaged(err);
    if (!header.index_offset)
        return clift_fail(err, CLIFT_EFORMAT, "the bigWig holds no values");
    return CLIFT_OK;
}

static clift_status open_file(clift_bigwig_reader *track, const char *path, clift_error *err)
{
    int descriptor;
    clift_status status = clift_descriptor_open(path, &descriptor, err);
    if (status)
        return status;
    errno = 0;
    status = check_signatures(descriptor, &track->values.file.size, err);
    close(descriptor);
    if (status)
        return status;
    /* libBigWig may carry on after a failed read. */
    if (!(track->file = bwOpen(path, NULL, "r")) || clift_read_has_failed())
        return fail_damaged(err);
    track->values.index_offset = track->file->hdr->indexOffset;
    track->values.largest_block = track->file->hdr->bufSize;
    track->values.file.stream = track->file->URL->x.fp; /* a job may have hundreds of tracks */
    return CLIFT_OK;
}

static clift_status match_contigs(clift_bigwig_reader *track, const clift_contig *contigs,
                                  int count, const char *origin, clift_name *names,
                                  clift_error *err)
{
    const chromList_t *listed = track->file->cl;
    for (int id = 0; id < listed->nKeys; id++) {
        if (!listed->chrom[id])
            return clift_fail(err, CLIFT_EFORMAT, "the bigWig's list of contigs is damaged");
        names[id] = (clift_name){listed->chrom[id], id};
    }
    const char *repeated = clift_names_sort(names, listed->nKeys);
    if (repeated)
        return clift_fail(err, CLIFT_EFORMAT, "the bigWig lists %.100s twice", repeated);
    for (int i = 0; i < count; i++) {
        const clift_contig *contig = &contigs[i];
        const int id = track->ids[i] = clift_names_find(names, listed->nKeys, contig->name);
        if (id >= 0 && contig->length && listed->len[id] != contig->length)
            return clift_fail(err, CLIFT_EINVAL,
                              "%.100s has %" PRIu32 " bases here, but %" PRId64 " in %s; the track "
                              "is probably for another assembly",
                              listed->chrom[id], listed->len[id], contig->length, origin);
    }
    return CLIFT_OK;
}

clift_status clift_bigwig_reader_open(const char *path, const clift_genome *genome,
                                      clift_bigwig_reader **out, clift_error *err)
{
    return clift_bigwig_reader_open_for(path, clift_genome_contigs(genome),
                                        clift_genome_contig_count(genome),
                                        clift_genome_path(genome), out, err);
}

clift_status clift_bigwig_reader_open_for(const char *path, const clift_contig *contigs, int count,
                                          const char *origin, clift_bigwig_reader **out,
                                          clift_error *err)
{
    *out = NULL;
    clift_bigwig_reader *track = calloc(1, sizeof *track);
    if (!track)
        return clift_out_of_memory(err);
    clift_status status = open_file(track, path, err);
    if (!status) {
        clift_name *names = calloc(track->file->cl->nKeys + 1, sizeof *names);
        track->ids = calloc(count + 1, sizeof *track->ids);
        status = names && track->ids ? match_contigs(track, contigs, count, origin, names, err)
                                     : clift_out_of_memory(err);
        free(names);
    }
    if (status)
        clift_bigwig_reader_close(track);
    else
        *out = track;
    return status;
}

void clift_bigwig_reader_close(clift_bigwig_reader *track)
{
    if (!track)
        return;
    bwClose(track->file);
    free(track->ids);
    free(track);
}

const char *clift_bigwig_reader_contig_name(const clift_bigwig_reader *track, int contig)
{
    const int id = track->ids[contig];
    return id < 0 ? NULL : track->file->cl->chrom[id];
}

clift_status clift_bigwig_reader_read(clift_bigwig_reader *track, int contig, int64_t start,
                                      size_t count, float *values, size_t stride, clift_error *err)
{
    for (size_t i = 0; i < count; i++)
        values[i * stride] = 0;
    const int id = track->ids[contig];
    const int64_t length = id < 0 ? 0 : track->file->cl->len[id];
    const int64_t from = CLIFT_MAX(start, 0), to = CLIFT_MIN(start + (int64_t)count, length);
    if (from >= to)
        return CLIFT_OK;

    const clift_bigwig_span span = {id, from, to, values + (from - start) * stride, stride};
    errno = 0;
    const clift_status status = clift_bigwig_values_read(&track->values, span, err);
    return status && status != CLIFT_ENOMEM ? fail_damaged(err) : status;
}
