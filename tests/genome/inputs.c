#include "inputs.h"

#include <htslib/bgzf.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static const char *write_compressed(const char *name, const char *content, size_t block_size)
{
    const char *path = scratch_path(name);
    BGZF *file = bgzf_open(path, block_size ? "w" : "wg");
    assert_non_null(file);
    if (block_size)
        assert_int_equal(bgzf_index_build_init(file), 0);
    for (size_t left = strlen(content), size; left > 0; left -= size, content += size) {
        size = block_size ? CLIFT_MIN(left, block_size) : left;
        assert_int_equal(bgzf_write(file, content, size), size);
        assert_int_equal(bgzf_flush(file), 0);
    }
    if (block_size)
        assert_int_equal(bgzf_index_dump(file, path, ".gzi"), 0);
    assert_int_equal(bgzf_close(file), 0);
    return path;
}

const char *write_gzip(const char *name, const char *content)
{
    return write_compressed(name, content, 0);
}

const char *write_bgzip(const char *name, const char *content, size_t block_size)
{
    return write_compressed(name, content, block_size);
}

const char *write_without_last(const char *name, const char *original, size_t bytes)
{
    size_t size;
    const char *content = read_file(original, &size);
    return write_scratch(name, content, size - bytes);
}

const char *pipe_from(const char *path)
{
    size_t size;
    const char *content = read_file(path, &size);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], content, size), size);
    close(ends[1]);
    return text("/dev/fd/%d", ends[0]);
}

const char *random_letters(test_random *random, size_t count, const char *alphabet)
{
    char *letters = allocate(count + 1, 1);
    for (size_t i = 0; i < count; i++)
        letters[i] = alphabet[random_int(random, 0, (int)strlen(alphabet) - 1)];
    return letters;
}

const char *wrap(const char *letters, size_t width, const char *line_end)
{
    const size_t count = strlen(letters);
    char *lines = allocate(count + (count / width + 1) * strlen(line_end) + 1, 1), *end = lines;
    for (size_t i = 0; i < count; i += width)
        end = stpcpy(mempcpy(end, letters + i, CLIFT_MIN(width, count - i)), line_end);
    return lines;
}

const char *spell(const uint8_t *bases, size_t count)
{
    char *letters = allocate(count + 1, 1);
    for (size_t i = 0; i < count; i++)
        letters[i] = "ACGTN"[bases[i]];
    return letters;
}

clift_genome *open_genome(const char *path)
{
    clift_error err;
    clift_genome *genome;
    assert_ok(clift_genome_open(path, NULL, &genome, &err), &err);
    return genome;
}

clift_samples *open_regions(const char *path, clift_genome *genome, size_t length, clift_edge edge)
{
    clift_error err;
    clift_samples *rows;
    assert_ok(clift_samples_from_tiles(path, NULL, genome,
                                       (clift_window_options){length, .edge = edge}, &rows, &err),
              &err);
    return rows;
}

const char *row_letters(const clift_samples *rows, size_t index, size_t length)
{
    clift_error err;
    uint8_t *bases = allocate(length, 1);
    assert_ok(clift_samples_fetch(rows, index, bases, &err), &err);
    return spell(bases, length);
}

static const char *written_by(clift_status (*write)(const clift_samples *, FILE *, clift_error *),
                              const clift_samples *rows)
{
    clift_error err;
    const char *path = scratch_path("written");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_ok(write(rows, file, &err), &err);
    assert_int_equal(fclose(file), 0);
    return read_file(path, NULL);
}

const char *regions_text(const clift_samples *rows)
{
    return written_by(clift_samples_write_regions, rows);
}

const char *skipped_text(const clift_samples *rows)
{
    return written_by(clift_samples_write_skipped, rows);
}

typedef struct {
    pthread_t thread;
    bool (*work)(void *context);
    void *context;
    bool succeeded;
} worker;

static void *run_worker(void *argument)
{
    worker *self = argument;
    self->succeeded = self->work(self->context);
    return NULL;
}

void run_together(bool (*work)(void *context), void *context)
{
    worker workers[4];
    for (size_t i = 0; i < CLIFT_COUNT(workers); i++) {
        workers[i] = (worker){.work = work, .context = context};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]), 0);
    }
    for (size_t i = 0; i < CLIFT_COUNT(workers); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < CLIFT_COUNT(workers); i++)
        assert_true(workers[i].succeeded);
}
