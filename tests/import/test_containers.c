/* Every way that Keras and TensorFlow save a model, through the command line. */
#include <glob.h>

#include "cli/results.h"

#define CONTAINERS "../wild/containers/"
#define TWO_TASKS "--input-data " CONTAINERS "bpnet-twotask.input.json"

enum { FOLDS = 3 };
static const double TOLERANCE = 1e-4;

static const char *reference(const char *relative)
{
    return shared_path(text("reference/%s", relative));
}

static const char *predictions(const char *model, const char *options)
{
    const char *arguments = text("predict -m '%s' %s" PEAKS, model, options);
    return text("%s/predictions.h5", run_to_folder(reference("."), arguments));
}

static void assert_close(h5_array ours, h5_array theirs, const char *what)
{
    assert_memory_equal(ours.dims, theirs.dims, sizeof ours.dims);
    assert_below(largest_error(ours.floats, theirs.floats, ours.count), TOLERANCE, what);
}

/* The datasets' names in `expected` start with `group`. */
static void assert_predicts(const char *model, const char *options, const char *expected,
                            const char *group)
{
    static const char *const NAMES[] = {"logits", "logcounts", "outputs/flat_out",
                                        "outputs/sum_out"};
    const char *ours = predictions(model, options), *theirs = reference(expected);
    const size_t first = h5_has(theirs, NAMES[2]) ? 2 : 0;

    for (size_t i = first; i < first + 2; i++)
        assert_close(h5_floats(ours, NAMES[i]), h5_floats(theirs, text("%s%s", group, NAMES[i])),
                     text("the error in %s of %s", NAMES[i], model));
}

static void each_container_gives_tensorflows_numbers(void **state)
{
    static const struct {
        const char *pattern;
        size_t count;
        const char *expected, *options;
    } cases[] = {
        {"nobias*[!n]", 7, "expected/chrombpnet-small_nobias.h5", ""}, /* all but the JSON */
        {"full-*", 4, "expected/chrombpnet-small.h5", ""},
        {"mixed-*", 4, CONTAINERS "mixed.expected.h5", ""},
        {"bpnet-twotask", 1, CONTAINERS "bpnet-twotask.expected.h5", TWO_TASKS},
        {"bpnet-twotask-joint-tf215", 1, CONTAINERS "bpnet-twotask-joint-tf215.expected.h5",
         TWO_TASKS},
        {"folds.gz", 1, "expected/chrombpnet-small.h5", "--member '*.chrombpnet.fold_0.*'"},
    };
    (void)state;
    for (size_t c = 0; c < CLIFT_COUNT(cases); c++) {
        glob_t found;
        assert_int_equal(glob(reference(text(CONTAINERS "%s", cases[c].pattern)), 0, NULL, &found),
                         0);
        assert_int_equal(found.gl_pathc, cases[c].count);
        for (size_t i = 0; i < found.gl_pathc; i++)
            assert_predicts(found.gl_pathv[i], cases[c].options, cases[c].expected, "");
        globfree(&found);
    }
}

static void an_archive_gives_each_fold_and_their_mean(void **state)
{
    static const char *const NAMES[] = {"logits", "logcounts"};
    const char *archive = CONTAINERS "folds.gz", *expected = CONTAINERS "folds.expected.h5";
    (void)state;

    for (int fold = 0; fold < FOLDS; fold++)
        assert_predicts(archive, text("--member 'fold_%d/*nobias*'", fold), expected,
                        text("fold_%d/", fold));
    assert_predicts(archive, "--member 'fold_1/*.tar'", expected, "fold_1/");

    const char *all = predictions(archive, "");
    for (size_t n = 0; n < CLIFT_COUNT(NAMES); n++) {
        h5_array mean = h5_floats(reference(expected), text("fold_0/%s", NAMES[n]));
        for (int fold = 1; fold < FOLDS; fold++) {
            const h5_array one = h5_floats(reference(expected), text("fold_%d/%s", fold, NAMES[n]));
            for (size_t i = 0; i < mean.count; i++)
                mean.floats[i] += (one.floats[i] - mean.floats[i]) / (float)(fold + 1);
        }
        assert_close(h5_floats(all, NAMES[n]), mean, NAMES[n]);
    }
}

/* There are no numbers to compare with. */
static void published_models_run_on_published_peaks(void **state)
{
    static const struct {
        const char *model, *dataset;
        size_t values;
    } cases[] = {
        {"ESC_WT_bias.h5", "logits", 1000},
        {"bias.atac.24mer.0.hdf5", "logits", 1000},
        {"deepstarr-keras215.h5", "outputs/Dense_Dev", 1},
        {"deepstarr-keras215.h5", "outputs/Dense_Hk", 1},
        {"mpra-dragonn.hdf5", "outputs/dense_1", 12},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *folder = run_to_folder(
            shared_path("wild"), text("predict -m models/%s -r genomes/hg38_chr22_ctcf.narrowPeak "
                                      "-g genomes/hg38_chr22_32000000_32300000.fa",
                                      cases[i].model));
        const h5_array values = h5_floats(text("%s/predictions.h5", folder), cases[i].dataset);
        assert_int_equal(values.dims[0], 8);
        assert_int_equal(values.row_count, cases[i].values);
    }
}

static void refusals_name_the_layer_or_the_remedy(void **state)
{
    static const char *const cases[][3] = {
        {"models/reb1_chipexo.h5", "layer rev_comp_conv1d_1", "(RevCompConv1D)"},
        {"containers/refuse-lambda-times2.h5", "layer logcount_predictions", "(Lambda)"},
        {"containers/refuse-lambda-axis0.h5", "layer logcount_predictions", "(Lambda)"},
        {"containers/refuse-keras3-export", "no layer graph", "model.save("},
        {"containers/refuse-nograph-keras215.h5", "no layer graph", "model.save("},
        {"containers/mixed.expected.h5", "mixed.expected.h5", "no Keras model"},
    };
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *output = new_folder();
        const command_result result =
            run_in(reference("."), "clift predict -m ../wild/%s" PEAKS "--device cpu -o '%s'",
                   cases[i][0], output);
        assert_refused(result, cases[i][1], output);
        assert_contains(result.err, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_container_gives_tensorflows_numbers),
        cmocka_unit_test(an_archive_gives_each_fold_and_their_mean),
        cmocka_unit_test(published_models_run_on_published_peaks),
        cmocka_unit_test(refusals_name_the_layer_or_the_remedy),
    };
    require_shared();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
