/* chrombpnet pred_bw, for one model: the predict job's track, and metrics against a bigWig. */
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "jobs/footprint/plot.h"
#include "legacy/bigwigs.h"
#include "legacy/comparison.h"
#include "legacy/statistics.h"

enum {
    OBSERVED_COUNTS,
    PREDICTED_COUNTS,
    JSD,
    NORMALISED_JSD,
    KEPT_OBSERVED,
    KEPT_PREDICTED,
    COLUMNS
};
enum { MOST_POINTS = 5000, BINS = 50 };

typedef struct {
    clift_legacy_run run;
    clift_name_buffer stem;
    double *values;                   /* each column, then scratch for ranking one */
    clift_vector observed, predicted; /* the log counts of the regions that the bigWig covers */
} chrombpnet_prediction;

static double *column(const chrombpnet_prediction *p, int which)
{
    return p->values + which * p->run.peaks.count;
}

static clift_vector vector(const chrombpnet_prediction *p, int which)
{
    return (clift_vector){column(p, which), p->run.peaks.count, 1};
}

/* It leaves probabilities in place of the predicted counts. */
static void measure(void *context, clift_profile_pair row)
{
    const chrombpnet_prediction *p = context;
    const size_t positions = p->run.model->profile_length;
    const clift_vector observed = {row.observed, positions, 1},
                       predicted = {row.predicted, positions, 1};
    const double total = clift_sum(predicted), jsd = clift_js_distance(observed, predicted);
    const double gain = 1 - jsd / clift_js_distance(observed, clift_uniform(positions));

    column(p, OBSERVED_COUNTS)[row.row] =
        clift_is_observed(&p->run, row.row, 0) ? log1p(clift_sum(observed)) : NAN;
    column(p, PREDICTED_COUNTS)[row.row] = log(total);
    column(p, JSD)[row.row] = jsd;
    column(p, NORMALISED_JSD)[row.row] = gain < 0 ? 0 : gain;
    for (size_t i = 0; i < positions; i++)
        row.predicted[i] /= total;
}

static clift_status write_predictions(chrombpnet_prediction *p, clift_error *err)
{
    const clift_name_buffer name = clift_named("%s_predictions.h5", p->stem.text);
    const clift_coordinate coordinates[] = {{"coords_center", 0}, {0}};
    const size_t samples = p->run.peaks.count;
    clift_h5_arrays file = {0};
    const clift_profile_pass pass = {.measure = measure,
                                     .context = p,
                                     .file = &file,
                                     .file_name = name.text,
                                     .coordinates = coordinates,
                                     .predicted_array = "predictions/profs",
                                     .width = p->run.model->profile_length,
                                     .flat = true};
    if (!(p->values = clift_allocate(&p->run.memory, samples,
                                     (COLUMNS + CLIFT_RANKING_SCRATCH) * sizeof *p->values)))
        return clift_out_of_memory(err);
    const clift_status status = clift_profile_pass_run(&p->run, &pass, err);
    if (!status)
        clift_h5_arrays_put(&file, "predictions/logcounts", H5T_NATIVE_DOUBLE,
                            (clift_h5_shape){{samples}}, column(p, PREDICTED_COUNTS));
    p->observed = vector(p, OBSERVED_COUNTS);
    p->predicted = vector(p, PREDICTED_COUNTS);
    clift_drop_missing(&p->observed, &p->predicted, column(p, KEPT_OBSERVED));
    return clift_h5_arrays_close(&file, status, err);
}

/* As Python's json module does, it writes NaN, which Jansson cannot. */
static void write_metric(FILE *file, const char *name, double value, const char *end)
{
    fprintf(file, "            \"%s\": ", name);
    if (isfinite(value))
        fprintf(file, "%.17g%s\n", value, end);
    else
        fprintf(file, "NaN%s\n", end);
}

static clift_status write_metrics(const chrombpnet_prediction *p, clift_error *err)
{
    const clift_vector observed = p->observed, predicted = p->predicted;
    double *scratch = column(p, COLUMNS);
    FILE *file;

    const clift_status status = clift_folder_stream(
        p->run.folder, clift_named("%s_metrics.json", p->stem.text).text, &file, err);
    if (status)
        return status;
    fputs("{\n    \"counts_metrics\": {\n        \"regions\": {\n", file);
    write_metric(file, "spearmanr", clift_spearman(observed, predicted, scratch), ",");
    write_metric(file, "pearsonr", clift_pearson(observed, predicted), ",");
    write_metric(file, "mse", clift_mean_squared_error(observed, predicted), "");
    fputs("        }\n    },\n    \"profile_metrics\": {\n        \"regions\": {\n", file);
    write_metric(file, "median_jsd", clift_median(vector(p, JSD), scratch), ",");
    write_metric(file, "median_norm_jsd", clift_median(vector(p, NORMALISED_JSD), scratch), "");
    fputs("        }\n    }\n}", file);
    return CLIFT_OK;
}

static clift_status write_plot(const chrombpnet_prediction *p, const char *kind, clift_panel panel,
                               clift_series series, clift_error *err)
{
    FILE *file;
    const clift_status status = clift_folder_stream(
        p->run.folder, clift_named("%s.%s.svg", p->stem.text, kind).text, &file, err);
    if (status)
        return status;
    panel.series = &series;
    panel.series_count = 1;
    clift_plot_begin(file, 1);
    clift_plot_panel(file, 0, &panel);
    clift_plot_end(file);
    return CLIFT_OK;
}

static clift_status plot_counts(const chrombpnet_prediction *p, clift_error *err)
{
    const size_t samples = p->observed.count, stride = CLIFT_CEIL_DIV(samples, MOST_POINTS);
    const clift_series points = {.mark = CLIFT_POINTS,
                                 .count = CLIFT_CEIL_DIV(samples, stride),
                                 .stride = stride,
                                 .x = p->observed.values,
                                 .y = p->predicted.values};
    const clift_name_buffer subtitle =
        clift_named("Pearson's r %.3f over %zu regions; %zu are drawn",
                    clift_pearson(p->observed, p->predicted), samples, points.count);
    return write_plot(p, "counts_pearsonr",
                      (clift_panel){"Counts", subtitle.text, "ln(1 + observed)",
                                    .y_label = "predicted log counts"},
                      points, err);
}

static clift_status plot_distances(const chrombpnet_prediction *p, clift_error *err)
{
    double bins[BINS] = {0};
    for (size_t row = 0; row < p->run.peaks.count; row++)
        if (column(p, JSD)[row] < 1)
            bins[(int)(column(p, JSD)[row] * BINS)]++;
    const clift_series line = {CLIFT_LINE,          BINS, 1, bins, .x_first = 0.5 / BINS,
                               .x_step = 1.0 / BINS};
    return write_plot(p, "profile_jsd",
                      (clift_panel){"Profiles", "predicted against observed; lower is better",
                                    "Jensen-Shannon distance", "regions", .from_zero = true},
                      line, err);
}

/* chrombpnet puts wo_bias_ before the names of a no-bias model's layers, and not a bias model's. */
static void check_kind(const clift_model_info *model, const char *tag,
                       const clift_observer *observer)
{
    enum { FULL, NO_BIAS, BIAS, KINDS };
    static const char *const TAGS[KINDS] = {"chrombpnet", "chrombpnet_nobias", "bias"};
    static const char *const NAMES[KINDS] = {"the full model", "the no-bias model", "a bias model"};
    const int found = model->kind == CLIFT_MODEL_CHROMBPNET_FULL                     ? FULL
                      : strstr(model->outputs[model->logits_output].name, "wo_bias") ? NO_BIAS
                                                                                     : BIAS;
    for (int given = 0; given < KINDS; given++)
        if (given != found && strcmp(tag, TAGS[given]) == 0)
            clift_log(observer, CLIFT_WARNING,
                      "%s is given as %s, and its files are named so, but it looks like %s; -cm "
                      "takes the full model, -cmb the no-bias model and -bm the bias model",
                      model->path, NAMES[given], NAMES[found]);
}

clift_status clift_chrombpnet_predict(const clift_job *job, const clift_legacy_options *legacy,
                                      const char *tag, const char *observed, clift_error *err)
{
    chrombpnet_prediction p = {.stem = clift_named("%s_%s", legacy->prefix, tag)};
    const clift_name_buffer bigwig = clift_named("%s.bw", p.stem.text);
    clift_legacy_run *run = &p.run;
    clift_status status;

    if ((status = clift_chrombpnet_open(run, job, legacy, p.stem.text, err)) ||
        (observed && (status = clift_observed_add(run, observed, err))) ||
        (status =
             clift_legacy_list_peaks(run, clift_named("%s_preds.bed", p.stem.text).text, 0, err)) ||
        (status = clift_legacy_prepare_job(run, true, err)))
        return clift_legacy_finish(run, status, err);
    /* Other tools name their layers otherwise. */
    if (!job->model->network.conventions.name && !clift_is_onnx(job->model))
        check_kind(run->model, tag, &job->observer);
    status = clift_legacy_run_job(
        run, (clift_run_options){.predict = &(clift_predict_job_options){0}}, err);
    if (!status)
        status = clift_legacy_write_track(
            run, (clift_legacy_track){.source = "predictions.h5", .bigwig = bigwig.text}, err);
    if (!status && observed && !(status = write_predictions(&p, err)) &&
        !(status = write_metrics(&p, err)) && !(status = plot_counts(&p, err)))
        status = plot_distances(&p, err);
    return clift_legacy_finish(run, status, err);
}
