/* clift/check.h defines the figures. On the CPU they are one thread's, and a convolution's method
 * is "mixed" if only some of its inputs were sparse enough to skip zeros. A dense one ends in 16 if
 * it multiplies 16-bit integers. On a GPU, "+ epilogue" marks a second launch, and "no-workspace"
 * cuDNN's slower algorithm. */
#include "cli/step_table.h"

#include <stdio.h>
#include <string.h>

#include "base/util.h"

static double billions_a_second(double count, double seconds)
{
    return seconds > 0 ? count / seconds / 1e9 : 0;
}

void clift_print_steps(const char *device, clift_precision precision,
                       const clift_plan_timing *timing)
{
    const clift_step_timing *end = timing->steps + timing->step_count;
    int width = (int)strlen("method");

    for (const clift_step_timing *step = timing->steps; step < end; step++)
        width = CLIFT_MAX(width, (int)strlen(step->method));
    printf("%s on %s, %s precision, in batches of %d: %.1f microseconds a row\n", timing->job,
           device, clift_precision_name(precision), timing->batch_rows, timing->seconds * 1e6);
    printf("stage      runs  %-*s  microseconds   share   GFLOP/s     GB/s  step\n", width,
           "method");
    for (const clift_step_timing *step = timing->steps; step < end; step++) {
        printf("%-9s %5d  %-*s ", step->stage, step->runs, width, step->method);
        if (step->chained)
            printf("%13s%27s", "chained", "");
        else
            printf("%13.2f %6.1f%% %9.1f %8.1f", step->seconds * 1e6,
                   100 * step->seconds / timing->seconds,
                   billions_a_second(step->flops, step->seconds),
                   billions_a_second(step->bytes, step->seconds));
        printf("  %s\n", step->name);
    }
}

/* Names are made of the ops' own, so they need no escapes. */
void clift_print_steps_as_json(const char *device, clift_precision precision,
                               const clift_plan_timing *timing)
{
    printf("  {\"device\": \"%s\", \"job\": \"%s\", \"precision\": \"%s\", \"batch_rows\": %d, "
           "\"microseconds\": %.3f, \"steps\": [",
           device, timing->job, clift_precision_name(precision), timing->batch_rows,
           timing->seconds * 1e6);
    for (int i = 0; i < timing->step_count; i++) {
        const clift_step_timing *step = &timing->steps[i];
        printf("%s\n    {\"stage\": \"%s\", \"runs\": %d, \"method\": \"%s\", \"chained\": %s, "
               "\"microseconds\": %.3f, \"share\": %.5f, \"gflops\": %.5g, "
               "\"gigabytes_per_second\": %.5g, \"flops\": %.0f, \"bytes\": %.0f, "
               "\"step\": \"%s\"}",
               i ? "," : "", step->stage, step->runs, step->method,
               step->chained ? "true" : "false", step->seconds * 1e6,
               step->seconds / timing->seconds, billions_a_second(step->flops, step->seconds),
               billions_a_second(step->bytes, step->seconds), step->flops, step->bytes, step->name);
    }
    printf("\n  ]}");
}
