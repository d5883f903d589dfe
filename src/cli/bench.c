#include <string.h>

#include "base/text.h"
#include "cli/job_options.h"
#include "cli/messages.h"
#include "cli/step_table.h"
#include "clift/check.h"

enum { MOST_SECONDS = 3600, MOST_ROWS = 10000 };
enum { PREDICT, SHAP, JOBS, EVERY = -1 };

typedef struct {
    clift_model_arguments arguments; /* its precision may be EVERY */
    bool json, steps;
    double seconds;
    int job;
    size_t rows;

    clift_model *model;
    const char *device_name; /* these two are of the device in hand */
    clift_precision precision;
    double cpu_rates[JOBS];
    int lines;
    bool disagrees;
    clift_status status;
    clift_error err;
} benchmark;

static void print_line(benchmark *b, const clift_timing *t, double speedup)
{
    const char *device = b->device_name, *precision = clift_precision_name(b->precision);
    if (b->json) {
        printf(
            "%s  {\"device\": \"%s\", \"job\": \"%s\", \"precision\": \"%s\", "
            "\"rows_per_second\": %.5g, \"dense_limit_share\": %.4g, \"speedup_over_cpu\": %.4g, "
            "\"error_against_cpu\": %.3g, \"agrees\": %s, \"peak_gflops\": %.1f}",
            b->lines++ ? ",\n" : "[\n", device, t->job, precision, t->rows_per_second,
            t->dense_limit_share, speedup,
            t->error_against_cpu < 1e300 ? t->error_against_cpu : 1e300,
            t->agrees ? "true" : "false", t->peak_flops / 1e9);
        return;
    }
    if (b->lines++ == 0)
        puts("device   job      precision  rows_per_second  dense_limit_share  speedup_over_cpu  "
             "error_against_cpu");
    printf("%-8s %-8s %-10s %15.2f %18.2f %17.2f %18.1e%s\n", device, t->job, precision,
           t->rows_per_second, t->dense_limit_share, speedup, t->error_against_cpu,
           t->agrees ? "" : "  FAILED");
    fflush(stdout);
}

static void print_steps(void *context, const clift_plan_timing *timing)
{
    benchmark *b = context;
    if (b->json) {
        fputs(b->lines++ ? ",\n" : "[\n", stdout);
        clift_print_steps_as_json(b->device_name, b->precision, timing);
    } else {
        fputs(b->lines++ ? "\n" : "", stdout);
        clift_print_steps(b->device_name, b->precision, timing);
    }
    fflush(stdout);
}

static void time_job(benchmark *b, clift_device *device, int job, const clift_shap_options *shap)
{
    clift_timing timing;
    if (b->steps) {
        b->status =
            clift_time_steps(b->model, device, shap, b->rows, b->seconds, print_steps, b, &b->err);
        return;
    }
    if ((b->status =
             clift_time_engine(b->model, device, shap, b->rows, b->seconds, &timing, &b->err)))
        return;
    if (b->cpu_rates[job] == 0) /* the CPU goes first */
        b->cpu_rates[job] = timing.rows_per_second;
    b->disagrees |= !timing.agrees;
    print_line(b, &timing, timing.rows_per_second / b->cpu_rates[job]);
}

static void time_jobs(benchmark *b, clift_device *device)
{
    const clift_model_info *info = clift_model_describe(b->model);
    clift_shap_options shap = CLIFT_SHAP_DEFAULTS;
    const clift_name_buffer first_value = clift_named("%s:0", info->outputs[0].name);
    shap.heads = info->profile_length ? NULL : first_value.text;
    for (int job = 0; !b->status && job < JOBS; job++)
        if (b->job == EVERY ? job != SHAP || !info->image_size : job == b->job)
            time_job(b, device, job, job == SHAP ? &shap : NULL);
}

static void time_device(benchmark *b, const char *name)
{
    const int wanted = (int)b->arguments.device.precision;
    clift_progress progress;
    const clift_observer observer = clift_progress_start(&progress);
    clift_device_options chosen = {.name = name, .threads = b->arguments.device.threads};

    for (; !b->status && chosen.precision <= CLIFT_PRECISION_FAST; chosen.precision++) {
        clift_device *device;
        if ((wanted != EVERY && wanted != (int)chosen.precision) ||
            (b->status = clift_device_open(&chosen, &device, &b->err)))
            continue;
        fprintf(stderr, "clift: timing %s, %s precision\n", clift_device_describe(device),
                clift_precision_name(chosen.precision));
        clift_device_set_observer(device, &observer);
        b->device_name = name;
        b->precision = chosen.precision;
        time_jobs(b, device);
        clift_device_close(device);
    }
}

static void time_listed(const char *name, bool usable, const char *detail, void *b)
{
    if (usable)
        time_device(b, name);
    else
        fprintf(stderr, "clift: %s is not timed: %s\n", name, clift_name_flags(detail).text);
}

static void time_devices(benchmark *b)
{
    const char *name = b->arguments.device.name;
    if (!name || strcmp(name, "auto") == 0) {
        clift_devices_list(time_listed, b);
        return;
    }
    if (!b->steps && strcmp(name, "cpu") != 0) /* for the speed-up */
        time_device(b, "cpu");
    time_device(b, name);
}

int clift_bench_command(int argc, char **argv)
{
    benchmark b = {
        .arguments.device.precision = (clift_precision)EVERY, .seconds = 2, .job = EVERY};
    const clift_cli_option options[] = {
        {.help = "Timing:", .group = 2},
        {"json", NULL, "Print JSON instead of a table", .given = &b.json},
        {"steps", NULL, "Show each step's method, time, FLOP rate and bandwidth, and check nothing",
         .given = &b.steps},
        {"seconds", "S", "The least time for each figure (default: 2)", .amount = &b.seconds},
        {"job", "predict|shap", "What to time (default: both)", .choice = &b.job},
        {"rows", "N", "Rows at a time; 1 gives the latency (default: enough to keep busy)",
         .size = &b.rows, .least = 1, .most = MOST_ROWS},
        {0},
    };
    clift_command_line line = {
        "-m MODEL",
        .summary =
            "Times a model on random input, on the CPU and every usable GPU, in both precisions, "
            "and checks that they agree.\v--device and --precision narrow the choice."};

    clift_add_options(&line, options);
    clift_add_model_options(&line, &b.arguments, CLIFT_ANY_MODELS);
    clift_parse_command_line(&line, argc, argv);
    if (b.seconds > MOST_SECONDS)
        clift_usage_error("--seconds takes a number above 0, up to %d, not %g", MOST_SECONDS,
                          b.seconds);
    if (!(b.status = clift_load_given_model(&b.arguments, &b.model, &b.err)))
        time_devices(&b);
    if (b.json && b.lines)
        puts("\n]");
    if (!b.status && b.disagrees)
        b.status = clift_fail(&b.err, CLIFT_EDEVICE,
                              "a device disagrees with the CPU; clift validate shows where");
    clift_model_free(b.model);
    return clift_exit_status(b.status, &b.err);
}
