/* chrombpnet footprints: the footprint job on a fold's test chromosomes, in deepdish's layout. */
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "clift/footprint.h"
#include "jobs/footprint/means.h"
#include "jobs/footprint/plot.h"
#include "legacy/legacy_run.h"
#include "run/record.h"
#include "store/h5_arrays.h"

/* In thousandths: a model that responds less to the enzyme's motifs counts as free of its bias. */
enum { BIAS_THRESHOLD = 3 };

typedef struct {
    clift_legacy_run run;
    json_t *motifs;
    size_t count; /* of motifs, the control included */
    clift_footprint_shape shape;
    size_t size;    /* of one footprint */
    double *values; /* by motif */
    float *stored;  /* one footprint */
} footprint_files;

/* `chroms` is to be freed, and its strings belong to `fold`. */
static clift_status read_fold(const char *path, json_t **fold, const char ***chroms, size_t *count,
                              clift_error *err)
{
    const clift_status status = clift_json_file_read(path, fold, err);
    const json_t *test = json_object_get(*fold, "test");
    if (status)
        return status;
    if (!clift_json_lists_text(test))
        return clift_fail(err, CLIFT_EFORMAT,
                          "%s: expected a list of chromosomes, such as {\"test\": [\"chr1\"]}",
                          path);
    if (!(*chroms = calloc(*count = json_array_size(test), sizeof **chroms)))
        return clift_out_of_memory(err);
    for (size_t i = 0; i < *count; i++)
        (*chroms)[i] = json_string_value(json_array_get(test, i));
    return CLIFT_OK;
}

/* To deepdish, a group with such a title is a list. */
static clift_status convert_motif(const footprint_files *f, size_t index, clift_h5_input *source,
                                  clift_h5_arrays *file, clift_error *err)
{
    const char *group = clift_motif_at(f->motifs, index).group;
    const size_t positions = f->shape.positions;
    clift_status status;

    if ((status = clift_h5_input_floats(source, clift_named("%s/profile", group).text, 0, positions,
                                        f->stored, err)) ||
        (status = clift_h5_input_floats(source, clift_named("%s/counts", group).text, 0, 1,
                                        f->stored + positions, err)))
        return status;
    clift_h5_arrays_put(file, clift_named("%s/i0", group).text, H5T_NATIVE_FLOAT,
                        (clift_h5_shape){{positions}}, f->stored);
    clift_h5_arrays_put(file, clift_named("%s/i1", group).text, H5T_NATIVE_FLOAT,
                        (clift_h5_shape){{1}}, f->stored + positions);
    clift_h5_arrays_label(file, group, "TITLE", "list:2", true);
    for (size_t i = 0; i < f->size; i++)
        f->values[index * f->size + i] = f->stored[i];
    return CLIFT_OK;
}

static clift_status convert(const footprint_files *f, clift_error *err)
{
    const clift_name_buffer name = clift_named("%s_footprints.h5", f->run.options->prefix);
    clift_h5_arrays file = {0};
    clift_h5_input *source;

    clift_status status =
        clift_h5_input_open_in(f->run.work.path.text, "footprints.h5", &source, err);
    if (!status)
        status = clift_h5_arrays_create(&file, f->run.folder, name.text, err);
    for (size_t m = 0; !status && m < f->count; m++)
        status = convert_motif(f, m, source, &file, err);
    clift_h5_input_close(source);
    return clift_h5_arrays_close(&file, status, err);
}

static clift_status write_plot(const footprint_files *f, size_t index, clift_error *err)
{
    const clift_footprint_motif motif = clift_motif_at(f->motifs, index);
    const clift_name_buffer name =
        clift_named("%s.%s.footprint.svg", f->run.options->prefix, motif.group);
    FILE *file;

    const clift_status status = clift_folder_stream(f->run.folder, name.text, &file, err);
    if (status)
        return status;
    clift_plot_begin(file, 1);
    if (!clift_footprint_draw(file, 0, f->shape, motif, f->values + index * f->size, f->values))
        return clift_out_of_memory(err);
    clift_plot_end(file);
    return CLIFT_OK;
}

/* The footprint's peak in whole thousandths, or NaN if the motif is not an enzyme's. */
static double bias_response(const footprint_files *f, size_t index)
{
    const char *name = clift_motif_at(f->motifs, index).name;
    double peak = NAN;
    if (strcasestr(name, "tn5") || strcasestr(name, "dnase"))
        for (int i = 0; i < f->shape.positions; i++)
            peak = fmax(peak, f->values[index * f->size + i]);
    return nearbyint(peak * 1000);
}

static void write_thousandths(FILE *file, const char *before, double value)
{
    fprintf(file, fmod(value, 1000) == 0 ? "%s%.1f" : "%s%g", before, value / 1000);
}

static clift_status write_bias_response(const footprint_files *f, clift_error *err)
{
    const clift_name_buffer name = clift_named("%s_max_bias_response.txt", f->run.options->prefix);
    double sum = 0, largest = 0;
    int count = 0;
    FILE *file;

    for (size_t m = 0; m < f->count; m++) {
        const double response = bias_response(f, m);
        largest = fmax(largest, response);
        sum += isnan(response) ? 0 : response;
        count += !isnan(response);
    }
    if (!count)
        return CLIFT_OK;
    const clift_status status = clift_folder_stream(f->run.folder, name.text, &file, err);
    if (status)
        return status;
    write_thousandths(file, largest < BIAS_THRESHOLD ? "corrected_" : "uncorrected_",
                      nearbyint(sum / count));
    const char *separator = "_";
    for (size_t m = 0; m < f->count; m++)
        if (!isnan(bias_response(f, m))) {
            write_thousandths(file, separator, bias_response(f, m));
            separator = "/";
        }
    return CLIFT_OK;
}

static clift_status write_files(footprint_files *f, clift_error *err)
{
    json_t *record;
    clift_status status = clift_record_load(f->run.work.path.text, CLIFT_RECORD, &record, err);

    if (status)
        return status;
    f->motifs = json_object_get(json_object_get(record, "settings"), "motifs");
    f->count = json_array_size(f->motifs);
    f->shape = (clift_footprint_shape){f->run.model->profile_length, 1, 1};
    f->size = clift_footprint_size(f->shape);
    f->values = clift_allocate(&f->run.memory, f->count, f->size * sizeof *f->values);
    f->stored = clift_allocate(&f->run.memory, f->size, sizeof *f->stored);
    if (!f->count)
        status =
            clift_fail(err, CLIFT_EIO, "cannot read back %s/" CLIFT_RECORD, f->run.work.path.text);
    else if (f->run.memory.failed)
        status = clift_out_of_memory(err);
    else if (!(status = convert(f, err)))
        status = write_bias_response(f, err);
    for (size_t m = 0; !status && m < f->count; m++)
        status = write_plot(f, m, err);
    json_decref(record);
    return status;
}

clift_status clift_chrombpnet_footprints(const clift_job *job, const clift_legacy_options *legacy,
                                         const char *fold, const char *motifs, clift_error *err)
{
    const clift_name_buffer stem = clift_named("%s_footprints", legacy->prefix);
    clift_legacy_options options = *legacy;
    footprint_files f = {0};
    json_t *splits;
    const char **chroms = NULL;

    clift_status status = read_fold(fold, &splits, &chroms, &options.chrom_count, err);
    options.chroms = chroms;
    if (!status && !(status = clift_chrombpnet_open(&f.run, job, &options, stem.text, err)) &&
        !(status = clift_legacy_prepare_job(&f.run, false, err)))
        status = clift_legacy_run_job(
            &f.run, (clift_run_options){.footprint = &(clift_footprint_job_options){motifs}}, err);
    if (!status)
        status = write_files(&f, err);
    free(chroms);
    json_decref(splits);
    return clift_legacy_finish(&f.run, status, err);
}
