/* Op layers: Python's indexing cell by cell, and what is refused. The fixtures cover the rest. */
#include <string.h>

#include "toy.h"

enum { NONE = 99 };

static const char *call(const char *shape, const char *function, const char *arguments)
{
    const char *options = text("'function': '%s'", function);
    return toy_write(
        (toy_file){.config = toy_model(shape, toy_layer("TFOpLambda", "y", options, arguments))});
}

static const char *on_x(const char *shape, const char *function, const char *keywords)
{
    return call(shape, function, text("['x', 0, 0, {%s}]", keywords));
}

static const char *bound(int value)
{
    return value == NONE ? "null" : text("%d", value);
}

static const char *slice(int start, int stop, int step)
{
    return text("{'start': %s, 'stop': %s, 'step': %s}", bound(start), bound(stop), bound(step));
}

#define ALL slice(NONE, NONE, NONE)
#define ELLIPSIS "{'class_name': '__ellipsis__'}"

static const char *indexed(const char *shape, const char *indices)
{
    return on_x(shape, "__operators__.getitem", text("'slice_spec': [%s]", indices));
}

/* The places in range(size)[start:stop:step], by walking and not by clamping. */
static int places(int size, int start, int stop, int step, int *taken)
{
    const int forward = step > 0 ? 1 : -1;
    int count = 0, passed = 0;
    for (int i = step > 0 ? 0 : size - 1; i >= 0 && i < size; i += forward)
        if ((start == NONE || forward * (i - (start < 0 ? start + size : start)) >= 0) &&
            (stop == NONE || forward * (i - (stop < 0 ? stop + size : stop)) < 0) &&
            passed++ % step == 0)
            taken[count++] = i;
    return count;
}

static int random_bound(test_random *random, int size)
{
    return random_int(random, 0, 1) ? NONE : random_int(random, -size - 2, size + 2);
}

static void slices_take_what_pythons_do(void **state)
{
    enum { MOST = 9 };
    test_random random = {3};
    float x[MOST * MOST], want[MOST * MOST];
    int taken = 0;
    (void)state;

    random_floats(&random, x, CLIFT_COUNT(x), 1);
    for (int trial = 0; trial < 60; trial++) {
        int size[2], count[2], kept[2][MOST];
        const char *slices[2];
        for (int axis = 0; axis < 2; axis++) {
            size[axis] = random_int(&random, 1, MOST);
            const int start = random_bound(&random, size[axis]);
            const int stop = random_bound(&random, size[axis]);
            const int length = random_int(&random, 1, 3);
            const int step = random_int(&random, 0, 1) ? length : -length;
            slices[axis] = slice(start, stop, step);
            count[axis] = places(size[axis], start, stop, step, kept[axis]);
        }
        const char *path =
            indexed(text("%d, %d", size[0], size[1]), JOIN(ALL, slices[0], slices[1]));
        for (int i = 0; i < count[0] * count[1]; i++)
            want[i] = x[kept[0][i / count[1]] * size[1] + kept[1][i % count[1]]];
        if (count[0] && count[1] && ++taken)
            check_gives(path, x, want, count[0] * count[1]);
        else
            assert_refused(path, "takes none");
    }
    assert_int_in_range(taken, 20, 59);
}

static void other_indices_and_functions(void **state)
{
    const float *x = FLOATS(1, 2, 3, 4, 5, 6);
    (void)state;
    assert_gives(indexed("2, 3", JOIN(ELLIPSIS, "-1")), x, 3, 6);
    assert_gives(indexed("2, 3", JOIN(ALL, "1", ELLIPSIS)), x, 4, 5, 6);
    assert_gives(indexed("2, 3", JOIN(ALL, "null", ALL, "0")), x, 1, 4);
    assert_gives(on_x("2, 3", "reverse", "'axis': [1, -1]"), x, 6, 5, 4, 3, 2, 1);
    assert_gives(on_x("2, 3", "math.reduce_max", "'axis': 1"), x, 4, 5, 6);
    assert_gives(call("2", "math.subtract", "['_CONSTANT_VALUE', -1, 1.5, {'y': ['x', 0, 0]}]"), x,
                 0.5f, -0.5f);
}

static void what_would_differ_from_tensorflow_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"math.cumsum", "", "the function math.cumsum is not supported"},
        {"math.reduce_sum", "", "axis is missing"},
        {"math.reduce_sum", "'axis': 0", "the batch"},
        {"math.reduce_sum", "'axis': [1, 2]", "axis = "},
        {"math.reduce_max", "'axis': 2", "over positions only"},
        {"math.reduce_logsumexp", "'axis': 1", "last axis only"},
        {"math.multiply", "'y': [1, 2, 3]", "not understood"},
        {"math.multiply", "", "y is missing"},
        {"math.truediv", "'y': 0", "other than 0"},
        {"math.truediv", "'y': ['x', 0, 0]", "by a number"},
        {"nn.relu", "'threshold': 1", "threshold is not known"},
        {"compat.v1.squeeze", "'axis': 1", "longer than 1"},
        {"expand_dims", "'axis': 0", "the batch"},
        {"reverse", "'axis': [1, -2]", "the same"},
        {"compat.v1.transpose", "'perm': [1, 0, 2]", "perm = "},
        {"compat.v1.transpose", "'perm': [0, 2, -1]", "each axis"},
        {"compat.v1.transpose", "'perm': [0, 1]", "each axis"},
        {"compat.v1.transpose", "", "perm is missing"},
        {"linalg.matmul", "'b': ['x', 0, 0]", "2 x 3 and 2 x 3"},
        {"linalg.matmul", "'b': [[1], [2], [3]]", "not understood"},
        {"cast", "'dtype': 'int32'", "int32"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++)
        assert_refused(on_x("2, 3", cases[i][0], cases[i][1]), "layer y (TFOpLambda)", cases[i][2]);
    assert_refused(indexed("2, 3", slice(NONE, NONE, -1)), "leave the batch whole");
    assert_refused(indexed("2, 3", JOIN(ELLIPSIS, "0", "0", "0")), "more indices");
    assert_refused(indexed("2, 3", JOIN(ALL, "2")), "takes none");
    assert_refused(indexed("2, 3", JOIN(ALL, "-3")), "takes none");
    assert_refused(indexed("2, 3", JOIN(ELLIPSIS, "null", "null")), "4 axes");
    assert_refused(on_x("3", "linalg.matmul", "'b': ['x', 0, 0]"), "two matrices");

    const char *layers = JOIN(
        toy_layer("GlobalMaxPooling1D", "m", "", FROM("x")),
        toy_layer("TFOpLambda", "y", "'function': 'math.add'", "['x', 0, 0, {'y': ['m', 0, 0]}]"));
    assert_refused(toy_write((toy_file){.config = toy_model("2, 3", layers)}), "number of axes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_take_what_pythons_do),
        cmocka_unit_test(other_indices_and_functions),
        cmocka_unit_test(what_would_differ_from_tensorflow_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
