#include <stdlib.h>
#include <string.h>

#include "base/npy.h"
#include "genome/regions.h"
#include "image/tfrecord.h"
#include "import/archive/unpack.h"
#include "import/pack.h"
#include "motif/naming.h"
#include "targets.h"

static clift_status check_region(const clift_region *region, void *context, clift_error *err)
{
    (void)context, (void)err;
    if (region->start < 0 || region->end < region->start || region->centre < region->start ||
        region->centre > region->end || !*region->contig || !strchr("+-.", region->strand))
        fail_test("this is no region: %s", region->text);
    return CLIFT_OK;
}

static bool run_regions(const uint8_t *data, size_t size)
{
    clift_error err;
    return !clift_regions_read(put_input(input_path(), data, size), NULL, &(clift_centring){0},
                               check_region, NULL, &err);
}

static void seed_regions(seed_taker *take)
{
    static const char *const spellings[] = {
        "\xef\xbb\xbf\"chrom\",\"start\",\"end\"\r\n\"chr1\",1e+02,250.0\r\n,,\r\n",
        "track name=a\n# note\nchr1  10  90 a 0 - 10 90 0 2 5,5, 0,75,\n"};
    seed_from_fixture(take, "genome/peaks.bed");
    for (size_t i = 0; i < CLIFT_COUNT(spellings); i++)
        take(spellings[i], strlen(spellings[i]));
}

enum { LENGTH = 8, CRC = 4, FRAME = LENGTH + 2 * CRC };

static void sign_records(uint8_t *bytes, size_t size)
{
    for (uint64_t length; size >= FRAME; bytes += FRAME + length, size -= FRAME + length) {
        sign(bytes, LENGTH);
        memcpy(&length, bytes, LENGTH);
        if (length > size - FRAME)
            return;
        sign(bytes + LENGTH + CRC, length);
    }
}

static bool run_tfrecord(const uint8_t *data, size_t size)
{
    uint8_t *bytes = copy_input(data, size);
    clift_buffer scratch = {0};
    clift_tfrecord record = {0};
    clift_file file;
    clift_error err;

    sign_records(bytes, size);
    clift_status status = clift_image_file_open(put_input(input_path(), bytes, size), &file, &err);
    while (!status && record.next < size) {
        status = clift_tfrecord_read(&file, record.next, &scratch, &record, &err);
        clift_tfrecord_free(&record);
    }
    clift_file_close(&file);
    free(scratch.data);
    free(bytes);
    return !status;
}

/* A field of bytes, with a length of two bytes whether or not it needs them. */
static uint8_t *field(uint8_t *to, int number, size_t size)
{
    return mempcpy(to, (uint8_t[]){number << 3 | 2, size | 0x80, size >> 7}, 3);
}

static void seed_tfrecord(seed_taker *take)
{
    static const char label[] = "\x0a\x0e\x0a\x05label\x12\x05\x1a\x03\x0a\x01\x01";
    static const char key[] = "\x0a\x05image";
    size_t size;
    const char *image = read_file(fixture_path("simclr/images/0_discs/d_21x18.png"), &size);
    const size_t entry = strlen(key) + 9 + size, features = strlen(label) + 3 + entry;
    const uint64_t length = 3 + features;
    uint8_t *records = allocate(2, FRAME + length), *end = records;

    for (int copy = 0; copy < 2; copy++) {
        end = field((uint8_t *)mempcpy(end, &length, LENGTH) + CRC, 1, features);
        end = mempcpy(field(mempcpy(end, label, strlen(label)), 1, entry), key, strlen(key));
        end = field(field(field(end, 2, size + 6), 1, size + 3), 1, size);
        end = (uint8_t *)mempcpy(end, image, size) + CRC;
    }
    take(records, end - records);
}

static bool run_archive(const uint8_t *data, size_t size)
{
    clift_unpacked unpacked = {0};
    clift_error err;
    const bool accepted =
        !clift_unpack(put_input(input_path(), data, size), NULL, &unpacked, &err) &&
        unpacked.chosen;
    clift_unpacked_release(&unpacked);
    return accepted;
}

/* Zip, since a name in a tar has a checksum. */
static void seed_archive(seed_taker *take)
{
    const char *inner = pack("inner", PACK_ZIP, {.name = "m/saved_model.pb"},
                             {.name = "m/variables/variables.index"});
    for (pack_format format = PACK_TAR; format <= PACK_ZIP; format++) {
        size_t size;
        const char *path =
            pack("seed", format, {.name = "./fold_0/model.nobias.fold_0.ENC.h5"},
                 {"./fold_0/model.nobias.fold_0.ENC.tar", .source = inner},
                 {.name = "fold_1/nobias.json"}, {.name = "fold_1/model.nobias.fold_1.ENC.h5"});
        const char *content = read_file(path, &size);
        take(content, size);
    }
}

static bool run_npy(const uint8_t *data, size_t size)
{
    float *values = NULL;
    clift_npy npy;
    clift_error err;

    clift_status status = clift_npy_open(put_input(input_path(), data, size), &npy, &err);
    if (!status && (npy.count > size || !(values = malloc(npy.count * sizeof *values + 1))))
        fail_test("%zu bytes cannot hold %zu values", size, npy.count);
    if (!status)
        status = clift_npy_read(&npy, values, &err);
    clift_file_close(&npy.file);
    free(values);
    return !status;
}

static void seed_npy(seed_taker *take)
{
    static const char *const headers[] = {
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n",
        "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3, 2), }\n"};
    enum { VALUE_BYTES = 24 };

    for (size_t i = 0; i < CLIFT_COUNT(headers); i++) {
        const size_t length = strlen(headers[i]), before = 10 + 2 * i; /* versions 1 and 2 */
        uint8_t file[128] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1 + i, 0, length};
        memset(mempcpy(file + before, headers[i], length), 1, VALUE_BYTES);
        take(file, before + length + VALUE_BYTES);
    }
}

/* HDF5 is not clift's parser, so TF-MoDISco's files are left out. */
static bool run_motifs(const uint8_t *data, size_t size)
{
    enum { BASES = 64 };
    static const uint8_t bases[BASES];
    static const float scores[BASES][4] = {{1}, {1}, {1}, {1}};
    clift_motif_set set;
    clift_stretch stretch;
    clift_error err;

    if (size && *data == 0x89)
        return false;
    const bool accepted =
        !clift_motif_set_read(put_input(input_path(), data, size), NULL, &set, &err);
    for (const clift_motif *motif = set.motifs; accepted && motif < set.motifs + set.count; motif++)
        if (!*motif->name || !motif->length || strspn(motif->letters, "ACGTN") != motif->length)
            fail_test("this is no motif: %s", motif->name);
    if (accepted && clift_name_stretches(&set, bases, *scores, BASES, &stretch, 1) != 1)
        fail_test("the stretch was not found");
    clift_motif_set_release(&set);
    return accepted;
}

static void seed_motifs(seed_taker *take)
{
    static const char *const files[] = {
        "MEME version 4\nALPHABET= ACGT\nMOTIF a b\nletter-probability matrix: w= 1\n.7 .1 .1 .1\n",
        ">MA1 a\nA [ 9 8 ]\nC [ 0 1 ]\nG [ 0 0 ]\nT [ 0 0 ]\n>b\n1\n2\n3\n4\n",
        "name,sequence\na,WGATAAGR\nb,AANAA\n"};
    for (size_t i = 0; i < CLIFT_COUNT(files); i++)
        take(files[i], strlen(files[i]));
}

const fuzz_target input_targets[] = {
    {"regions", run_regions, seed_regions}, {"tfrecord", run_tfrecord, seed_tfrecord},
    {"archive", run_archive, seed_archive}, {"npy", run_npy, seed_npy},
    {"motifs", run_motifs, seed_motifs},    {0},
};
