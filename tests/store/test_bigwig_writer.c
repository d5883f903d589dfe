#include <bigWig.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results.h"
#include "store/bigwig_writer.h"

static clift_error err;

typedef struct {
    const clift_track_contig *contigs;
    size_t count;
    float *const *values; /* for each base of each contig; NaN where there is none */
} genome;

static float *scattered_values(test_random *random, int length, int longest_run)
{
    float *values = allocate(length, sizeof *values);
    random_floats(random, values, length, 1);
    for (int i = 0; i < length; i++)
        values[i] -= 2; /* a greatest value below zero is easy to get wrong */
    for (int i = random_int(random, 1, longest_run); i < length;
         i += random_int(random, 1, longest_run))
        for (int gap = random_int(random, 1, longest_run); gap > 0 && i < length; gap--)
            values[i++] = NAN;
    return values;
}

static clift_status append(clift_bigwig_writer *writer, clift_bigwig_batch *batch,
                           clift_error *error)
{
    clift_status status = clift_bigwig_batch_end(batch, error);
    if (!status)
        status = clift_bigwig_writer_append(writer, batch, error);
    clift_bigwig_batch_clear(batch);
    return status;
}

static clift_status write_genome(clift_folder *folder, const genome *g, clift_error *error)
{
    clift_bigwig_writer *writer;
    clift_bigwig_batch batch = {g->contigs, .contig_count = g->count};
    test_random random = {3};
    clift_status status =
        clift_bigwig_writer_create(folder, "t.bw", g->contigs, g->count, &writer, error);
    for (size_t c = 0; c < g->count; c++)
        for (int64_t start = 0, end; start < g->contigs[c].length && !status; start = end) {
            const int64_t piece = random_int(&random, 1, 9000);
            const int64_t limit = CLIFT_MIN(start + piece, g->contigs[c].length);
            for (end = start; end < limit && !isnan(g->values[c][end]);)
                end++;
            if (end == start)
                end++;
            else if (!(status = clift_bigwig_batch_add(&batch, c, start, g->values[c] + start,
                                                       end - start, error)) &&
                     piece % 5 == 0)
                status = append(writer, &batch, error);
        }
    if (!status && !(status = append(writer, &batch, error)))
        status = clift_bigwig_writer_finish(writer, 3, error);
    clift_bigwig_batch_release(&batch);
    clift_bigwig_writer_free(writer);
    return status;
}

static const char *publish_genome(const char *relative, const genome *g)
{
    clift_folder *folder = open_folder(relative);
    assert_ok(write_genome(folder, g, &err), &err);
    publish_and_free(folder);
    return scratch_path(text("%s/t.bw", relative));
}

static bigWigFile_t *open_bigwig(const char *path)
{
    bigWigFile_t *file = bwOpen((char *)path, NULL, "r");
    if (!file)
        fail_test("libBigWig cannot open %s", path);
    return file;
}

static void assert_span(bigWigFile_t *file, const genome *g, size_t c, int start, int end)
{
    bwOverlappingIntervals_t *found = bwGetValues(file, (char *)g->contigs[c].name, start, end, 1);
    if (!found)
        fail_test("cannot read %s", g->contigs[c].name);
    assert_same_values(found->value, g->values[c] + start, end - start);
    bwDestroyOverlappingIntervals(found);
}

typedef struct {
    double bases, least, greatest, sum, squares;
} summary;
static const summary NOTHING = {.least = INFINITY, .greatest = -INFINITY};

static summary summarise(summary s, const float *values, int64_t start, int64_t end)
{
    for (int64_t i = start; i < end; i++)
        if (!isnan(values[i]))
            s = (summary){s.bases + 1, fmin(s.least, values[i]), fmax(s.greatest, values[i]),
                          s.sum + values[i], s.squares + pow(values[i], 2)};
    return s;
}

static void assert_summary(summary actual, summary expected, double tolerance)
{
    assert_true(actual.bases == expected.bases);
    assert_true(actual.least == expected.least && actual.greatest == expected.greatest);
    assert_below(fabs(actual.sum / expected.sum - 1), tolerance, "the sum's error");
    assert_below(fabs(actual.squares / expected.squares - 1), tolerance, "the squares' error");
}

static uint64_t number_at(const char *bytes, size_t offset, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes + offset, size);
    return number;
}

/* Inflates a level's blocks in turn, since libBigWig does not show single records. */
static void assert_zoom(const char *bytes, const bigWigHdr_t *header, int level, const genome *g)
{
    const bwZoomHdr_t *zooms = header->zoomHdrs;
    struct {
        uint32_t contig, start, end, bases;
        float least, greatest, sum, squares;
    } *records = allocate(header->bufSize, 1);
    uint64_t bases = 0, count = 0, next_bin = 0;
    for (uint64_t at = zooms->dataOffset[level] + 4; at < zooms->indexOffset[level];) {
        uLong size = header->bufSize, used = zooms->indexOffset[level] - at;
        assert_int_equal(uncompress2((Bytef *)records, &size, (Bytef *)bytes + at, &used), Z_OK);
        at += used;
        for (size_t i = 0; i < size / sizeof *records; i++, count++) {
            const uint32_t bin = records[i].start / zooms->level[level];
            assert_int_equal((records[i].end - 1) / zooms->level[level], bin);
            assert_true(((uint64_t)records[i].contig << 32) + bin >= next_bin);
            next_bin = ((uint64_t)records[i].contig << 32) + bin + 1;
            const summary stored = {records[i].bases, records[i].least, records[i].greatest,
                                    records[i].sum, records[i].squares};
            const float *values = g->values[records[i].contig];
            assert_summary(stored, summarise(NOTHING, values, records[i].start, records[i].end),
                           0x1p-23);
            bases += records[i].bases;
        }
    }
    assert_int_equal(bases, header->nBasesCovered);
    assert_int_equal(count, number_at(bytes, zooms->dataOffset[level], 4));
}

static void assert_summaries(const char *path, const genome *g)
{
    bigWigFile_t *file = open_bigwig(path);
    const bigWigHdr_t *header = file->hdr;
    summary total = NOTHING;
    for (size_t c = 0; c < g->count; c++)
        total = summarise(total, g->values[c], 0, g->contigs[c].length);
    assert_summary((summary){header->nBasesCovered, header->minVal, header->maxVal, header->sumData,
                             header->sumSquared},
                   total, 1e-10);
    const char *bytes = read_file(path, NULL);
    assert_true(header->nLevels > 0);
    for (int level = 0; level < header->nLevels; level++)
        assert_zoom(bytes, header, level, g);
    bwClose(file);
}

static genome small_genome(void)
{
    static const clift_track_contig contigs[] = {
        {"chr2", 300000}, {"bare", 0}, {"chr10", 1}, {"chr1", 70001}};
    static float *values[CLIFT_COUNT(contigs)];
    test_random random = {1};
    for (size_t c = 0; c < CLIFT_COUNT(contigs); c++)
        values[c] = scattered_values(&random, contigs[c].length, c ? 40 : 20000);
    return (genome){contigs, CLIFT_COUNT(contigs), values};
}

static void values_and_summaries_are_exact(void **state)
{
    (void)state;
    const genome g = small_genome();
    const char *path = publish_genome("small", &g);
    assert_summaries(path, &g);
    bigWigFile_t *file = open_bigwig(path);
    for (size_t c = 0; c < g.count; c++) {
        const int length = g.contigs[c].length;
        if (!length)
            continue;
        assert_span(file, &g, c, 0, length);
        const summary whole = summarise(NOTHING, g.values[c], 0, length);
        double *zoomed = bwStats(file, (char *)g.contigs[c].name, 0, length, 1, mean);
        assert_below(fabs(*zoomed - whole.sum / whole.bases), 1e-6, "the zoomed mean's error");
        free(zoomed);
    }
    bwClose(file);
}

/* Descends by key as UCSC's readers do, where libBigWig visits every leaf. */
static uint64_t look_up(const char *bytes, const char *name)
{
    const uint64_t tree = number_at(bytes, 8, 8), key_size = number_at(bytes, tree + 8, 4);
    for (uint64_t node = tree + 32;;) {
        uint64_t entry = node + 4;
        for (uint64_t left = number_at(bytes, node + 2, 2) - 1;
             left && strncmp(name, bytes + entry + key_size + 8, key_size) >= 0; left--)
            entry += key_size + 8;
        if (bytes[node])
            return number_at(bytes, entry + key_size, 4);
        node = number_at(bytes, entry + key_size, 8);
    }
}

/* The counts lie at the edges of trees with one, two and three levels. */
static void any_number_of_contigs_is_indexed(void **state)
{
    (void)state;
    const int counts[] = {1, 256, 257, 65537};
    test_random random = {2};
    for (size_t i = 0; i < CLIFT_COUNT(counts); i++) {
        clift_track_contig *contigs = allocate(counts[i], sizeof *contigs);
        float **values = allocate(counts[i], sizeof *values);
        for (int c = 0; c < counts[i]; c++) {
            contigs[c] = (clift_track_contig){text("s%d", counts[i] - c), 1 + c % 2};
            values[c] = scattered_values(&random, contigs[c].length, 2);
        }
        const genome g = {contigs, counts[i], values};
        const char *path = publish_genome("contigs", &g), *bytes = read_file(path, NULL);
        assert_summaries(path, &g);
        bigWigFile_t *file = open_bigwig(path);
        assert_int_equal(file->cl->nKeys, counts[i]);
        for (int c = 0; c < counts[i]; c++) {
            assert_string_equal(file->cl->chrom[c], contigs[c].name);
            assert_int_equal(file->cl->len[c], contigs[c].length);
            if (c < 300 || c % 251 == 0 || c + 3 > counts[i]) {
                assert_int_equal(look_up(bytes, contigs[c].name), c);
                assert_span(file, &g, c, 0, contigs[c].length);
            }
        }
        bwClose(file);
    }
}

static void any_span_is_found_among_many_blocks(void **state)
{
    (void)state;
    enum { LENGTH = 140000 };
    const clift_track_contig contigs[] = {{"a", LENGTH}, {"b", LENGTH}};
    test_random random = {4};
    float *values[] = {scattered_values(&random, LENGTH, 2), scattered_values(&random, LENGTH, 2)};
    const genome g = {contigs, 2, values};
    bigWigFile_t *file = open_bigwig(publish_genome("blocks", &g));
    assert_true(file->idx->nItems > 256 * 256);
    for (int i = 0; i < 500; i++) {
        const int start = random_int(&random, 0, LENGTH - 100);
        assert_span(file, &g, i % 2, start, start + random_int(&random, 1, 100));
    }
    assert_span(file, &g, 1, 0, LENGTH);
    bwClose(file);
}

static void only_finite_values_in_order_are_taken(void **state)
{
    (void)state;
    const clift_track_contig contigs[] = {{"a", 100}, {"b", UINT32_MAX}};
    const float values[] = {1, 2, NAN};
    clift_folder *folder = open_folder("order");
    clift_bigwig_writer *writer;
    assert_ok(clift_bigwig_writer_create(folder, "t.bw", contigs, 2, &writer, &err), &err);
    clift_bigwig_batch batch = {contigs, .contig_count = 2};
    assert_ok(clift_bigwig_batch_add(&batch, 1, 50, values, 2, &err), &err);
    const struct {
        size_t contig, count;
        int64_t start;
        const char *message;
    } bad[] = {{0, 1, 60, "a:60 is out of order"},
               {1, 1, 51, "b:51 is out of order"},
               {1, 1, -1, "go outside the contig"},
               {1, 2, UINT32_MAX - 1, "go outside the contig"},
               {2, 1, 0, "no contig 2"},
               {1, 3, 60, "b:62 is nan"}};
    for (size_t i = 0; i < CLIFT_COUNT(bad); i++) {
        assert_int_equal(
            clift_bigwig_batch_add(&batch, bad[i].contig, bad[i].start, values, bad[i].count, &err),
            CLIFT_EINVAL);
        assert_contains(err.message, bad[i].message);
    }
    assert_ok(append(writer, &batch, &err), &err);
    assert_ok(clift_bigwig_batch_add(&batch, 1, 51, values, 2, &err), &err);
    assert_int_equal(append(writer, &batch, &err), CLIFT_EINVAL);
    assert_contains(err.message, "t.bw: b:51 is out of order");
    assert_ok(clift_bigwig_batch_add(&batch, 1, UINT32_MAX - 2, values, 2, &err), &err);
    assert_ok(append(writer, &batch, &err), &err);
    clift_bigwig_batch_release(&batch);
    assert_ok(clift_bigwig_writer_finish(writer, 1, &err), &err);
    clift_bigwig_writer_free(writer);
    publish_and_free(folder);

    bigWigFile_t *file = open_bigwig(scratch_path("order/t.bw"));
    bwOverlappingIntervals_t *found = bwGetOverlappingIntervals(file, "b", 0, UINT32_MAX);
    assert_int_equal(found->l, 4);
    assert_int_equal(found->end[3], UINT32_MAX);
    bwDestroyOverlappingIntervals(found);
    bwClose(file);
}

static void contigs_that_a_bigwig_cannot_hold_are_refused(void **state)
{
    (void)state;
    const clift_track_contig bad[] = {{"a", 5}, {"", 5}, {"long", INT64_C(1) << 32}};
    const char *messages[] = {"two sequences are called a", "has no name", "long has more bases"};
    for (size_t i = 0; i < CLIFT_COUNT(bad); i++) {
        const clift_track_contig contigs[] = {{"a", 1}, {"b", 1}, bad[i]};
        clift_folder *folder = open_folder("refused");
        clift_bigwig_writer *writer;
        assert_int_equal(clift_bigwig_writer_create(folder, "t.bw", contigs, 3, &writer, &err),
                         CLIFT_EINVAL);
        assert_contains(err.message, messages[i]);
        clift_folder_free(folder);
    }
}

static genome overflowing;

static clift_status write_overflowing(clift_folder *folder, clift_error *error)
{
    return write_genome(folder, &overflowing, error);
}

static void a_full_disk_stops_the_track(void **state)
{
    (void)state;
    overflowing = small_genome();
    size_t size;
    read_file(publish_genome("roomy", &overflowing), &size);
    for (size_t step = 0; step <= 20; step++)
        assert_false(survives_full_disk(write_overflowing, (size - 1) * step / 20));
    assert_true(survives_full_disk(write_overflowing, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_summaries_are_exact),
        cmocka_unit_test(any_number_of_contigs_is_indexed),
        cmocka_unit_test(any_span_is_found_among_many_blocks),
        cmocka_unit_test(only_finite_values_in_order_are_taken),
        cmocka_unit_test(contigs_that_a_bigwig_cannot_hold_are_refused),
        cmocka_unit_test(a_full_disk_stops_the_track),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
