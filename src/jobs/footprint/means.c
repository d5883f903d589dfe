#include "jobs/footprint/means.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/safe_name.h"
#include "base/util.h"
#include "jobs/footprint/motif_job.h"
#include "jobs/footprint/plot.h"
#include "store/h5_arrays.h"

enum { POSITIONS_DRAWN = 200 };

typedef struct {
    json_t *motifs;
    size_t count; /* of motifs, the control included */
    clift_footprint_shape shape;
    size_t size;   /* of one footprint */
    double *means; /* by motif */
    float *floats; /* the same, as they are stored */
} footprints;

bool clift_footprint_draw(FILE *file, size_t panel, clift_footprint_shape shape,
                          clift_footprint_motif motif, const double *footprint,
                          const double *control)
{
    const int drawn = CLIFT_MIN(shape.positions, POSITIONS_DRAWN), left = drawn / 2;
    const int first = (shape.positions / 2 - left) * shape.tracks;
    const int counts = shape.positions * shape.tracks;
    clift_series *series = calloc(2 * shape.tracks, sizeof *series);
    char subtitle[128];

    if (!series)
        return false;
    for (int i = 0; i < 2 * shape.tracks; i++)
        series[i] =
            (clift_series){.mark = i < shape.tracks ? CLIFT_FAINT_LINE : CLIFT_LINE,
                           .count = drawn,
                           .stride = shape.tracks,
                           .y = (i < shape.tracks ? control : footprint) + first + i % shape.tracks,
                           .x_first = -left,
                           .x_step = 1};
    double total = 0, control_total = 0;
    for (int task = 0; task < shape.tasks; task++) {
        total += footprint[counts + task];
        control_total += control[counts + task];
    }
    snprintf(subtitle, sizeof subtitle, "counts %.4g (control %.4g) %.60s", total, control_total,
             motif.sequence);
    clift_plot_panel(file, panel,
                     &(clift_panel){motif.name, subtitle, "position from the motif's centre",
                                    "share of the profile", series, 2 * (size_t)shape.tracks,
                                    true});
    free(series);
    return true;
}

static clift_status average(const clift_finish *finish, const footprints *f, clift_error *err)
{
    const size_t values = f->count * f->size;
    const clift_status status = clift_average_notes(finish, values, f->means, NULL, err);
    for (size_t i = 0; i < values; i++)
        f->floats[i] = (float)f->means[i];
    return status;
}

static clift_status write_arrays(clift_folder *folder, const footprints *f, clift_error *err)
{
    const size_t positions = f->shape.positions, tracks = f->shape.tracks;
    clift_h5_arrays file = {0};
    const clift_status status = clift_h5_arrays_create(&file, folder, "footprints.h5", err);

    for (size_t m = 0; !status && m < f->count; m++) {
        const clift_footprint_motif motif = clift_motif_at(f->motifs, m);
        const float *profile = f->floats + m * f->size;
        clift_h5_arrays_put(&file, clift_safe_name("", motif.group, "/profile").text,
                            H5T_NATIVE_FLOAT,
                            (clift_h5_shape){{positions, tracks > 1 ? tracks : 0}}, profile);
        clift_h5_arrays_put(&file, clift_safe_name("", motif.group, "/counts").text,
                            H5T_NATIVE_FLOAT, (clift_h5_shape){{f->shape.tasks}},
                            profile + positions * tracks);
        clift_h5_arrays_label(&file, motif.group, "name", motif.name, false);
        clift_h5_arrays_label(&file, motif.group, "sequence", motif.sequence, false);
    }
    return clift_h5_arrays_close(&file, status, err);
}

static clift_status write_plot(clift_folder *folder, const footprints *f, clift_error *err)
{
    FILE *file;
    const clift_status status = clift_folder_stream(folder, "footprints.svg", &file, err);
    if (status)
        return status;
    clift_plot_begin(file, f->count - 1);
    for (size_t m = 1; m < f->count; m++)
        if (!clift_footprint_draw(file, m - 1, f->shape, clift_motif_at(f->motifs, m),
                                  f->means + m * f->size, f->means))
            return clift_out_of_memory(err);
    clift_plot_end(file);
    return CLIFT_OK;
}

clift_status clift_footprint_finish(const clift_finish *finish, clift_error *err)
{
    footprints f = {0};
    clift_status status;

    if (json_unpack((json_t *)finish->settings, "{so si si si}", "motifs", &f.motifs, "positions",
                    &f.shape.positions, "tracks", &f.shape.tracks, "tasks", &f.shape.tasks) ||
        (f.count = json_array_size(f.motifs)) == 0 ||
        CLIFT_MIN(f.shape.positions, CLIFT_MIN(f.shape.tracks, f.shape.tasks)) < 1)
        return clift_fail(err, CLIFT_EFORMAT, "the saved settings of the footprints are damaged");
    f.size = clift_footprint_size(f.shape);
    f.means = calloc(f.size, f.count * sizeof *f.means);
    f.floats = calloc(f.size, f.count * sizeof *f.floats);
    if (!f.means || !f.floats)
        status = clift_out_of_memory(err);
    else if (!(status = average(finish, &f, err)) &&
             !(status = write_arrays(finish->folder, &f, err)))
        status = write_plot(finish->folder, &f, err);
    free(f.floats);
    free(f.means);
    return status;
}
