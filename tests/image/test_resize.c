#include <math.h>

#include "image/resize.h"
#include "image/sets.h"

/* The definition, one value at a time. */

static float kernel(double a, double t)
{
    return t <= 1 ? (a + 2) * t * t * t - (a + 3) * t * t + 1
                  : a * (t * t * t - 5 * t * t + 8 * t - 4);
}

static void sample(int index, int size, int side, bool half_pixel, int sources[4], float weights[4])
{
    const float scale = (float)side / size;
    const float position = half_pixel ? (index + 0.5f) * scale - 0.5f : index * scale;
    const double t = rintf((position - floorf(position)) * 1024) / 1024;
    const double distances[] = {1 + t, t, 1 - t, 2 - t};
    for (int k = 0; k < 4; k++) {
        const int source = (int)floorf(position) - 1 + k;
        sources[k] = source < 0 ? 0 : CLIFT_MIN(source, side - 1);
        weights[k] = kernel(half_pixel ? -0.5 : -0.75, distances[k]);
        if (half_pixel && source != sources[k])
            weights[k] = 0;
    }
    const float norm = 1 / (weights[0] + weights[1] + weights[2] + weights[3]);
    for (int k = 0; half_pixel && k < 4; k++)
        weights[k] *= norm;
}

static float value_at(picture image, int y, int x, int channel)
{
    return image.samples[3 * (y * image.width + x) + channel] * (1.0f / 255);
}

static float resized_at(picture image, int size, bool half_pixel, int y, int x, int channel)
{
    const int side = rint(0.875 * CLIFT_MIN(image.width, image.height));
    const int top = (image.height - side + 1) / 2, left = (image.width - side + 1) / 2;
    int rows[4], columns[4];
    float row_weights[4], column_weights[4], sum = 0;

    if (size <= 32 && image.width == size && image.height == size)
        return value_at(image, y, x, channel);
    sample(y, size, side, half_pixel, rows, row_weights);
    sample(x, size, side, half_pixel, columns, column_weights);
    for (int j = 0; j < 4; j++) {
        float column = 0;
        for (int i = 0; i < 4; i++)
            column += value_at(image, top + rows[i], left + columns[j], channel) * row_weights[i];
        sum += column * column_weights[j];
    }
    return fminf(fmaxf(sum, 0), 1);
}

static void check(clift_resizer *resizer, int size, bool half_pixel, blob file)
{
    const picture image = decode(file);
    float *output = allocate(size * size * 3, sizeof *output);
    clift_decoder *decoder;
    clift_error err;

    assert_ok(clift_decoder_open(file.data, file.size, &decoder, &err), &err);
    assert_ok(clift_resize(resizer, decoder, output, &err), &err);
    clift_decoder_close(decoder);
    for (int i = 0; i < size * size * 3; i++)
        if (output[i] != resized_at(image, size, half_pixel, i / 3 / size, i / 3 % size, i % 3))
            fail_test("%d x %d to %d: value %d differs", image.width, image.height, size, i);
}

static void check_size(test_random *random, int size, clift_bicubic bicubic)
{
    /* Tiny, fitting, ties in the crop's side, and either side of where columns are passed over. */
    const int sides[] = {1, 2, 3, 4, 12, size, size * 32 / 7, size * 32 / 7 + 2, 6 * size + 100};
    const bool half_pixel = bicubic == CLIFT_BICUBIC_HALF_PIXEL;
    clift_allocations memory = {0};

    clift_resizer *resizer = clift_resizer_create(&memory, size, bicubic);
    assert_non_null(resizer);
    for (const int *side = sides; side < sides + CLIFT_COUNT(sides); side++) {
        const int longer = *side + random_int(random, 1, 70);
        const jpeg_style subsampled = {.across = 2, .down = 2};
        check(resizer, size, half_pixel, encode_rgb_png(noise(random, *side, *side, 3)));
        check(resizer, size, half_pixel, encode_jpeg(noise(random, longer, *side, 3), subsampled));
        check(resizer, size, half_pixel, encode_jpeg(noise(random, *side, longer, 3), subsampled));
    }
    clift_allocations_release(&memory);
}

static void every_value_is_as_defined(void **state)
{
    static const int sizes[] = {1, 2, 7, 32, 33};
    test_random random = {4};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(sizes); i++) {
        check_size(&random, sizes[i], CLIFT_BICUBIC_LEGACY);
        check_size(&random, sizes[i], CLIFT_BICUBIC_HALF_PIXEL);
    }
}

static void a_senseless_size_is_refused(void **state)
{
    clift_image_loader *loader;
    clift_error err;
    (void)state;
    assert_int_equal(clift_image_loader_open(0, CLIFT_BICUBIC_LEGACY, &loader, &err), CLIFT_EINVAL);
    assert_null(loader);
    assert_contains(err.message, "image size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_is_as_defined),
        cmocka_unit_test(a_senseless_size_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
