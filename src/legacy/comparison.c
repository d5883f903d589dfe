#include "legacy/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>

#include "base/cores.h"
#include "base/pipeline.h"
#include "store/chunk.h"

enum { PREDICTED, OBSERVED, SIDES };

clift_status clift_observed_add(clift_legacy_run *run, const char *path, clift_error *err)
{
    clift_bigwig_reader **track = &run->observed[run->observed_count];
    const clift_status status = clift_bigwig_reader_open(path, run->genome, track, err);
    if (status)
        return clift_wrap(err, status, "%s", path);
    run->observed_paths[run->observed_count++] = path;

    const char *example = NULL;
    size_t missing = 0;
    for (size_t row = 0; row < run->peaks.count; row++)
        if (!clift_is_observed(run, row, run->observed_count - 1) && missing++ == 0)
            example = run->peaks.items[row].contig_name;
    if (missing && missing == run->peaks.count)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has none of the regions' contigs, such as %s, so there is nothing to "
                          "compare with; give a track that has them",
                          path, example);
    if (missing)
        clift_log(&run->job.observer, CLIFT_WARNING,
                  "%s has no %s; the %zu of %zu regions on contigs that it lacks are left out of "
                  "the metrics",
                  path, example, missing, run->peaks.count);
    return CLIFT_OK;
}

bool clift_is_observed(const clift_legacy_run *run, size_t row, size_t track)
{
    return clift_bigwig_reader_contig_name(run->observed[track], run->peaks.items[row].contig);
}

/* The pipeline's buffers for one sample. */
typedef struct {
    float *read;     /* both sides */
    double *doubles; /* both sides, then the scratch */
    clift_chunk_codec *codec;
    uint8_t *packed; /* both sides, a bound apart */
    size_t sizes[SIDES];
} row_slot;

typedef struct {
    const clift_legacy_run *run;
    const clift_profile_pass *pass;
    clift_h5_input *predictions;
    pthread_mutex_t hdf5;
    size_t positions, tracks, bound;
    hid_t arrays[SIDES];
    int array_count;
    row_slot *slots;
} comparison;

static clift_status read_observed(const comparison *c, size_t row, float *values, clift_error *err)
{
    const clift_peak *peak = &c->run->peaks.items[row];
    const int64_t start = peak->centre - (int64_t)(c->positions / 2);

    for (size_t track = 0; track < c->tracks; track++) {
        const clift_status status =
            clift_bigwig_reader_read(c->run->observed[track], peak->contig, start, c->positions,
                                     values + track, c->tracks, err);
        if (status)
            return clift_wrap(err, status, "%s", c->run->observed_paths[track]);
    }
    for (size_t i = 0; i < c->positions * c->tracks; i++)
        if (values[i] < 0 || isinf(values[i]))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s holds %g at %s:%" PRId64 ", but the metrics need read counts, "
                              "which are positive on both strands",
                              c->run->observed_paths[i % c->tracks], values[i], peak->contig_name,
                              start + (int64_t)(i / c->tracks));
    return CLIFT_OK;
}

static clift_status measure_row(void *context, size_t row, int worker, int slot, clift_error *err)
{
    (void)worker;
    comparison *c = context;
    row_slot *s = &c->slots[slot];
    const size_t size = c->positions * c->tracks, width = c->pass->width;

    pthread_mutex_lock(&c->hdf5);
    clift_status status = clift_h5_input_floats(c->predictions, "profile", row, 1, s->read, err);
    pthread_mutex_unlock(&c->hdf5);
    if (status || (status = read_observed(c, row, s->read + size, err)))
        return status;
    for (size_t i = 0; i < SIDES * size; i++)
        s->doubles[i] = s->read[i];
    c->pass->measure(c->pass->context, (clift_profile_pair){row, s->doubles, s->doubles + size,
                                                            s->doubles + SIDES * size});
    for (int side = 0; side < c->array_count; side++)
        s->sizes[side] = clift_chunk_pack(
            s->codec, (clift_chunk_format){width * c->tracks, sizeof(double), true},
            s->doubles + side * size + (c->positions / 2 - width / 2) * c->tracks,
            s->packed + side * c->bound);
    return CLIFT_OK;
}

static clift_status save_row(void *context, size_t row, int slot, clift_error *err)
{
    comparison *c = context;
    const row_slot *s = &c->slots[slot];

    pthread_mutex_lock(&c->hdf5);
    for (int side = 0; side < c->array_count; side++)
        clift_h5_arrays_put_chunk(c->pass->file, c->arrays[side], row, s->packed + side * c->bound,
                                  s->sizes[side]);
    pthread_mutex_unlock(&c->hdf5);
    return clift_log_progress(&c->run->job.observer, "comparing", row, c->run->peaks.count, err);
}

static clift_status save_coordinates(clift_legacy_run *run, const clift_profile_pass *pass,
                                     clift_error *err)
{
    const size_t samples = run->peaks.count;
    const char **names = clift_allocate(&run->memory, samples, sizeof *names);
    int64_t *positions = clift_allocate(&run->memory, samples, sizeof *positions);
    if (run->memory.failed)
        return clift_out_of_memory(err);
    for (size_t row = 0; row < samples; row++)
        names[row] = run->peaks.items[row].contig_name;
    clift_h5_arrays_put_strings(pass->file, "coords/coords_chrom", samples, names);
    for (const clift_coordinate *c = pass->coordinates; c->name; c++) {
        for (size_t row = 0; row < samples; row++)
            positions[row] = run->peaks.items[row].centre + c->offset;
        clift_h5_arrays_put(pass->file, clift_named("coords/%s", c->name).text, H5T_NATIVE_INT64,
                            (clift_h5_shape){{samples}}, positions);
    }
    return CLIFT_OK;
}

static bool allocate_slot(const comparison *c, clift_allocations *memory, row_slot *s)
{
    const size_t size = c->positions * c->tracks;
    s->read = clift_allocate(memory, SIDES * size, sizeof *s->read);
    s->doubles =
        clift_allocate(memory, SIDES * size + c->pass->scratch * c->positions, sizeof *s->doubles);
    s->packed = clift_allocate(memory, SIDES, c->bound);
    s->codec = clift_chunk_codec_create(size * sizeof(double));
    return s->codec && !memory->failed;
}

clift_status clift_profile_pass_run(clift_legacy_run *run, const clift_profile_pass *pass,
                                    clift_error *err)
{
    const int workers = clift_thread_count(run->options->threads);
    const int slots = CLIFT_SLOTS_PER_WORKER * workers;
    comparison c = {.run = run,
                    .pass = pass,
                    .hdf5 = PTHREAD_MUTEX_INITIALIZER,
                    .positions = run->model->profile_length,
                    .tracks = run->observed_count,
                    .slots = clift_allocate(&run->memory, slots, sizeof *c.slots)};
    const clift_h5_shape shape = {{run->peaks.count, pass->width, pass->flat ? 0 : c.tracks}};

    clift_status status;
    if (!c.slots)
        return clift_out_of_memory(err);
    if ((status = clift_h5_arrays_create(pass->file, run->folder, pass->file_name, err)) ||
        (status = save_coordinates(run, pass, err)))
        return status;
    c.bound = clift_chunk_bound(c.positions * c.tracks * sizeof(double));
    c.arrays[c.array_count++] =
        clift_h5_arrays_begin(pass->file, pass->predicted_array, H5T_NATIVE_DOUBLE, shape);
    if (pass->observed_array)
        c.arrays[c.array_count++] =
            clift_h5_arrays_begin(pass->file, pass->observed_array, H5T_NATIVE_DOUBLE, shape);
    status = clift_h5_input_open_in(run->work.path.text, "predictions.h5", &c.predictions, err);
    for (int slot = 0; !status && slot < slots; slot++)
        if (!allocate_slot(&c, &run->memory, &c.slots[slot]))
            status = clift_out_of_memory(err);
    if (!status)
        status = clift_pipeline_run(&(clift_pipeline){run->peaks.count, workers, slots, &c,
                                                      measure_row, .commit = save_row},
                                    err);

    for (int slot = 0; slot < slots; slot++)
        clift_chunk_codec_free(c.slots[slot].codec);
    clift_h5_input_close(c.predictions);
    return status;
}
