#include "genome/bigwig_reader.h"

#define NOCURL /* only local files are opened, so curl's headers are not needed */
#include <bigWig.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/util.h"
#include "genome/names.h"

struct clift_bigwig_reader {
    bigWigFile_t *file;
    int *ids; /* the file's number for each contig of the genome, or -1 */
    pthread_mutex_t lock;
};

/* The start of a bigWig, in the byte order that libBigWig assumes: the machine's. */
typedef struct {
    uint32_t magic;
    uint16_t version, zoom_levels;
    uint64_t contigs_offset, data_offset, index_offset;
} file_header;

enum { FIRST_VERSION_ENDING_IN_MAGIC = 4 };

static bool has_magic_at(int descriptor, uint64_t offset, uint32_t magic)
{
    uint32_t found;
    return pread(descriptor, &found, sizeof found, offset) == sizeof found && found == magic;
}

/* libBigWig prints its errors, and notices a truncated file only on reading the lost part. */
static clift_status check_signatures(int descriptor, clift_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) || !S_ISREG(info.st_mode))
        return clift_fail(err, CLIFT_EIO, "a bigWig must be a regular file, not a pipe");
    if (info.st_size == 0)
        return clift_fail(err, CLIFT_EFORMAT, "the file is empty");
    if (!has_magic_at(descriptor, 0, BIGWIG_MAGIC))
        return clift_fail(err, CLIFT_EFORMAT,
                          "this is not a bigWig; convert a bedGraph with bedGraphToBigWig, and "
                          "repeat a failed download");
    file_header header;
    if (pread(descriptor, &header, sizeof header, 0) != sizeof header ||
        (header.version >= FIRST_VERSION_ENDING_IN_MAGIC &&
         !has_magic_at(descriptor, info.st_size - sizeof header.magic, BIGWIG_MAGIC)) ||
        !has_magic_at(descriptor, header.contigs_offset, CIRTREE_MAGIC) ||
        (header.index_offset && !has_magic_at(descriptor, header.index_offset, IDX_MAGIC)))
        return clift_fail(err, CLIFT_EFORMAT,
                          "the bigWig is truncated or damaged; copy the file again");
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
    status = check_signatures(descriptor, err);
    close(descriptor);
    if (!status && !(track->file = bwOpen(path, NULL, "r")))
        return clift_fail(err, CLIFT_EFORMAT, "the bigWig is damaged; copy the file again");
    return status;
}

static clift_status match_contigs(clift_bigwig_reader *track, const clift_genome *genome,
                                  clift_name *names, clift_error *err)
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
    for (int i = 0; i < clift_genome_contig_count(genome); i++) {
        const clift_contig *contig = &clift_genome_contigs(genome)[i];
        const int id = track->ids[i] = clift_names_find(names, listed->nKeys, contig->name);
        if (id >= 0 && listed->len[id] != contig->length)
            return clift_fail(err, CLIFT_EINVAL,
                              "%.100s has %" PRIu32 " bases here, but %" PRId64 " in %s; the track "
                              "is probably for another assembly",
                              listed->chrom[id], listed->len[id], contig->length,
                              clift_genome_path(genome));
    }
    return CLIFT_OK;
}

clift_status clift_bigwig_reader_open(const char *path, const clift_genome *genome,
                                      clift_bigwig_reader **out, clift_error *err)
{
    *out = NULL;
    clift_bigwig_reader *track = malloc(sizeof *track);
    if (!track)
        return clift_out_of_memory(err);
    *track = (clift_bigwig_reader){.lock = PTHREAD_MUTEX_INITIALIZER};
    clift_status status = open_file(track, path, err);
    if (!status) {
        clift_name *names = calloc(track->file->cl->nKeys + 1, sizeof *names);
        track->ids = calloc(clift_genome_contig_count(genome), sizeof *track->ids);
        status = names && track->ids ? match_contigs(track, genome, names, err)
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
    pthread_mutex_destroy(&track->lock);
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

    pthread_mutex_lock(&track->lock);
    bwOverlappingIntervals_t *found =
        bwGetOverlappingIntervals(track->file, track->file->cl->chrom[id], from, to);
    pthread_mutex_unlock(&track->lock);
    if (!found)
        return clift_fail(err, CLIFT_EFORMAT, "the bigWig is damaged; copy the file again");
    for (uint32_t i = 0; i < found->l; i++) {
        const float value = isnan(found->value[i]) ? 0 : found->value[i];
        const int64_t end = CLIFT_MIN(found->end[i], to);
        for (int64_t position = CLIFT_MAX(found->start[i], from); position < end; position++)
            values[(position - start) * stride] = value;
    }
    bwDestroyOverlappingIntervals(found);
    return CLIFT_OK;
}
