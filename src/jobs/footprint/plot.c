#include "jobs/footprint/plot.h"

#include <math.h>

#include "base/text_cell.h"
#include "base/util.h"

/* In pixels, within a panel. */
enum { WIDTH = 400, HEIGHT = 270, LEFT = 70, RIGHT = 384, TOP = 46, BOTTOM = 224 };
enum { COLUMNS = 3, MOST_TICKS = 6 };

static const char *const COLOURS[] = {"#0b62a4", "#d1571d", "#1b8a5a", "#8a4fb0"};

typedef struct {
    double low, high;
    int first_pixel, last_pixel;
} axis;

static double x_at(const clift_series *series, size_t i)
{
    return series->x ? series->x[i * series->stride] : series->x_first + i * series->x_step;
}

static void include(axis *a, double value)
{
    a->low = fmin(a->low, value);
    a->high = fmax(a->high, value);
}

/* An axis with no values, or all alike, still needs a length. */
static void widen(axis *a)
{
    if (a->high - a->low > 1e-6 * fabs(a->high))
        return;
    const double middle = isfinite(a->low) ? a->low : 0, half = middle ? fabs(middle) / 2 : 1;
    a->low = middle - half;
    a->high = middle + half;
}

static double pixel(axis a, double value)
{
    return a.first_pixel + (value - a.low) / (a.high - a.low) * (a.last_pixel - a.first_pixel);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(axis a)
{
    const double least = (a.high - a.low) / MOST_TICKS, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void write_text(FILE *file, const char *attributes, int x, int y, const char *text)
{
    fprintf(file, "<text x=\"%d\" y=\"%d\" %s>", x, y, attributes);
    clift_write_xml_text(text, file);
    fputs("</text>\n", file);
}

static void write_ticks(FILE *file, axis a, bool vertical)
{
    const double step = tick_step(a);
    for (long long tick = llround(ceil(a.low / step)); tick * step <= a.high; tick++) {
        const int at = (int)lround(pixel(a, tick * step));
        char label[32];
        snprintf(label, sizeof label, "%g", tick * step);
        fprintf(file, "<path d=\"M%d %d%s\" stroke=\"#444\"/>", vertical ? LEFT : at,
                vertical ? at : BOTTOM, vertical ? "h-4" : "v4");
        if (vertical)
            write_text(file, "text-anchor=\"end\"", LEFT - 7, at + 4, label);
        else
            write_text(file, "text-anchor=\"middle\"", at, BOTTOM + 17, label);
    }
}

/* A point is a stroke of no length with round ends. */
static void write_series(FILE *file, const clift_series *series, const char *colour, axis x, axis y)
{
    const bool points = series->mark == CLIFT_POINTS;
    fprintf(file, "<path fill=\"none\" stroke=\"%s\" %s d=\"", colour,
            points ? "stroke-width=\"3\" stroke-linecap=\"round\" stroke-opacity=\".6\""
                   : "stroke-width=\"1.3\" stroke-linejoin=\"round\"");
    for (size_t i = 0; i < series->count; i++)
        fprintf(file, "%c%.1f %.1f%s", points || i == 0 ? 'M' : 'L', pixel(x, x_at(series, i)),
                pixel(y, series->y[i * series->stride]), points ? "h0" : "");
    fputs("\"/>\n", file);
}

void clift_plot_begin(FILE *file, size_t panels)
{
    const size_t width = WIDTH * CLIFT_MIN(panels, COLUMNS);
    const size_t height = HEIGHT * CLIFT_CEIL_DIV(panels, COLUMNS);
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
            "viewBox=\"0 0 %zu %zu\" font-family=\"sans-serif\" font-size=\"11\" fill=\"#222\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            width, height, width, height);
}

void clift_plot_panel(FILE *file, size_t index, const clift_panel *panel)
{
    const clift_series *end = panel->series + panel->series_count;
    axis x = {INFINITY, -INFINITY, LEFT, RIGHT}, y = {INFINITY, -INFINITY, BOTTOM, TOP};
    for (const clift_series *series = panel->series; series < end; series++)
        for (size_t i = 0; i < series->count; i++) {
            include(&x, x_at(series, i));
            include(&y, series->y[i * series->stride]);
        }
    if (panel->from_zero)
        include(&y, 0);
    widen(&x);
    widen(&y);

    /* An inner <svg> clips a long title to its panel. */
    fprintf(file, "<svg x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\">\n", index % COLUMNS * WIDTH,
            index / COLUMNS * HEIGHT, WIDTH, HEIGHT);
    write_text(file, "font-size=\"14\" font-weight=\"bold\"", LEFT, 20, panel->title);
    write_text(file, "fill=\"#555\"", LEFT, 35, panel->subtitle);
    write_text(file, "text-anchor=\"middle\"", (LEFT + RIGHT) / 2, BOTTOM + 34, panel->x_label);
    write_text(file, "text-anchor=\"middle\" transform=\"rotate(-90)\"", -(TOP + BOTTOM) / 2, 16,
               panel->y_label);
    fprintf(file, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#444\"/>\n", LEFT, TOP, BOTTOM,
            RIGHT);
    write_ticks(file, x, false);
    write_ticks(file, y, true);
    size_t coloured = 0;
    for (const clift_series *series = panel->series; series < end; series++)
        write_series(file, series,
                     series->mark == CLIFT_FAINT_LINE ? "#b5b5b5"
                                                      : COLOURS[coloured++ % CLIFT_COUNT(COLOURS)],
                     x, y);
    fputs("</svg>\n", file);
}

void clift_plot_end(FILE *file)
{
    fputs("</svg>\n", file);
}
