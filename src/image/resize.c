/* There is no antialiasing: an output pixel reads 4 x 4 source pixels, however large the image.
 * So rows are drawn from the decoder as they are needed, and only the columns that are read become
 * floats. The order of every sum is TensorFlow's, and this file is built without contraction. */
#include "image/resize.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum {
    RGB = 3,
    TAPS = 4,
    PHASES = 1024,         /* a position between two pixels is rounded to one of so many */
    LARGEST_UNRESIZED = 32 /* up to this size, an image that already fits is taken as it is */
};

static const double CROP_PROPORTION = 0.875;

/** What one output row reads; and one output column, since the crop is square. */
typedef struct {
    float weights[TAPS];
    int sources[TAPS]; /* rows or columns of the crop */
    int places[TAPS];  /* where those columns begin in a line */
    int window;        /* the first of TAPS adjacent columns that include them */
} stencil;

struct clift_resizer {
    int size;
    clift_bicubic bicubic;

    int side; /* of the crop that the rest is planned for */
    stencil *stencils;
    bool sparse; /* a line holds each stencil's window in turn, rather than the whole row */
    int line_length;

    uint8_t *gathered;
    float *lines[TAPS]; /* row r of the crop is in lines[r % TAPS] */
    float *blended;
};

/** A pixel, and one value after it that is never used. */
typedef float pixel __attribute__((vector_size(16)));

clift_resizer *clift_resizer_create(clift_allocations *memory, int size, clift_bicubic bicubic)
{
    const size_t longest = (size_t)size * TAPS * RGB;
    clift_resizer *self = clift_allocate(memory, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (clift_resizer){
        size, bicubic, .stencils = clift_allocate(memory, size, sizeof(stencil)),
        .gathered = clift_allocate(memory, longest, 1),
        .blended = clift_allocate(memory, longest + 1, sizeof(float))}; /* see `pixel` */
    for (int i = 0; i < TAPS; i++)
        self->lines[i] = clift_allocate(memory, longest, sizeof(float));
    return memory->failed ? NULL : self;
}

/* Keys' cubic kernel. Every step is exact in double, so only the result is rounded. */
static float cubic(double a, int phases)
{
    const double t = (double)abs(phases) / PHASES;
    return t <= 1 ? ((a + 2) * t - (a + 3)) * t * t + 1 : a * (((t - 5) * t + 8) * t - 4);
}

static stencil make_stencil(int index, int size, int side, bool half_pixel)
{
    const float scale = (float)side / (float)size;
    const float position = half_pixel ? ((float)index + 0.5f) * scale - 0.5f : (float)index * scale;
    const int before = floorf(position);
    const int phase = lrintf((position - (float)before) * PHASES);
    stencil made = {0};
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        const int source = before + tap - 1;
        made.sources[tap] = CLIFT_MIN(CLIFT_MAX(source, 0), side - 1);
        if (!half_pixel || made.sources[tap] == source)
            made.weights[tap] = cubic(half_pixel ? -0.5 : -0.75, (tap - 1) * PHASES - phase);
        sum += made.weights[tap];
    }
    for (int tap = 0; half_pixel && tap < TAPS; tap++)
        made.weights[tap] *= 1 / sum;
    return made;
}

static void plan(clift_resizer *self, int side)
{
    self->side = side;
    self->sparse = side > self->size * TAPS;
    self->line_length = RGB * CLIFT_MIN(side, self->size * TAPS);
    for (int i = 0; i < self->size; i++) {
        stencil *s = &self->stencils[i];
        *s = make_stencil(i, self->size, side, self->bicubic == CLIFT_BICUBIC_HALF_PIXEL);
        s->window = CLIFT_MIN(s->sources[0], side - TAPS);
        for (int tap = 0; tap < TAPS; tap++)
            s->places[tap] = RGB * (s->sources[tap] + (self->sparse ? i * TAPS - s->window : 0));
    }
}

static void to_floats(const uint8_t *restrict bytes, int count, float *restrict values)
{
    for (int i = 0; i < count; i++)
        values[i] = (float)bytes[i] * (float)(1.0 / 255);
}

static void make_line(clift_resizer *self, const uint8_t *rgb, float *line)
{
    if (self->sparse) {
        uint8_t *to = self->gathered;
        for (const stencil *s = self->stencils, *end = s + self->size; s < end; s++)
            to = mempcpy(to, rgb + RGB * s->window, (size_t)RGB * TAPS);
        rgb = self->gathered;
    }
    to_floats(rgb, self->line_length, line);
}

static void blend_rows(const clift_resizer *self, stencil s, float *restrict blended)
{
    const float *a = self->lines[s.sources[0] % TAPS], *b = self->lines[s.sources[1] % TAPS];
    const float *c = self->lines[s.sources[2] % TAPS], *d = self->lines[s.sources[3] % TAPS];
    for (int i = 0, length = self->line_length; i < length; i++)
        blended[i] =
            a[i] * s.weights[0] + b[i] * s.weights[1] + c[i] * s.weights[2] + d[i] * s.weights[3];
}

static pixel weigh(const float *line, const stencil *s, int tap)
{
    pixel value;
    memcpy(&value, line + s->places[tap], sizeof value);
    return value * s->weights[tap];
}

static void blend_columns(const clift_resizer *self, const float *line, float *restrict row)
{
    for (int x = 0; x < self->size; x++) {
        const stencil *s = &self->stencils[x];
        const pixel sum =
            weigh(line, s, 0) + weigh(line, s, 1) + weigh(line, s, 2) + weigh(line, s, 3);
        memcpy(row + RGB * x, &sum, RGB * sizeof *row);
    }
}

static void clip(float *values, int count)
{
    for (int i = 0; i < count; i++) {
        const float positive = CLIFT_MAX(values[i], 0);
        values[i] = CLIFT_MIN(positive, 1);
    }
}

static clift_status crop_and_resize(clift_resizer *self, clift_decoder *decoder, float *output,
                                    clift_error *err)
{
    const int side = lrint(CROP_PROPORTION * CLIFT_MIN(decoder->width, decoder->height));
    const int top = (decoder->height - side + 1) / 2, left = (decoder->width - side + 1) / 2;
    clift_status status;

    if (side != self->side)
        plan(self, side);
    if ((status = decoder->codec->start(decoder, left, side, err)))
        return status;
    for (int y = 0, unread = 0; y < self->size; y++, output += RGB * self->size) {
        const stencil *s = &self->stencils[y];
        for (unread = CLIFT_MAX(unread, s->sources[0]); unread <= s->sources[TAPS - 1]; unread++) {
            const uint8_t *rgb;
            if ((status = decoder->codec->read_row(decoder, top + unread, &rgb, err)))
                return status;
            make_line(self, rgb, self->lines[unread % TAPS]);
        }
        blend_rows(self, *s, self->blended);
        blend_columns(self, self->blended, output);
        clip(output, RGB * self->size);
    }
    return CLIFT_OK;
}

static clift_status take_whole(clift_decoder *decoder, float *output, clift_error *err)
{
    const int length = RGB * decoder->width;
    clift_status status = decoder->codec->start(decoder, 0, decoder->width, err);
    for (int y = 0; !status && y < decoder->height; y++) {
        const uint8_t *rgb;
        if (!(status = decoder->codec->read_row(decoder, y, &rgb, err)))
            to_floats(rgb, length, output + y * length);
    }
    return status;
}

clift_status clift_resize(clift_resizer *resizer, clift_decoder *decoder, float *output,
                          clift_error *err)
{
    const int size = resizer->size;
    const bool fits =
        size <= LARGEST_UNRESIZED && decoder->width == size && decoder->height == size;
    const clift_status status =
        fits ? take_whole(decoder, output, err) : crop_and_resize(resizer, decoder, output, err);
    return status ? status : decoder->codec->finish(decoder, err);
}
