/* One clear error, the right exit status, and nothing under a final name. */

#include "cli/results.h"

#define NO_BIAS " -m models/chrombpnet-nobias.h5 "

static void bad_input_is_refused(void **state)
{
    (void)state;
    size_t size;
    const char *model = read_file(fixture_path("models/bpnet.h5"), &size);
    const char *cut = write_scratch("cut.h5", model, size / 2);
    const char *fasta = write_scratch_text("short.fa", ">tiny\nACGT\n");
    const char *bed =
        write_scratch_text("edge.bed", "chr1\t900\t901\nchr1\t1\t2\nchr1\t900\t901\n");
    const char *const cases[][2] = {
        {"shap -m absent.h5" PEAKS, "absent.h5"},
        {text("shap -m %s" PEAKS, cut), "truncated"},
        {"predict -m models/lstm.h5" PEAKS, "recurrent (LSTM)"},
        {"shap" NO_BIAS "-g absent.fa -r genome/peaks.bed", "absent.fa"},
        {"shap" NO_BIAS "-g genome/genome.fa -r absent.bed", "absent.bed"},
        {"shap" NO_BIAS "-g genome/peaks.bed -r genome/genome.fa", "genome/peaks.bed"},
        {text("shap" NO_BIAS "-g genome/genome.fa -r %s --edge error", bed), "line 2"},
        {text("predict" NO_BIAS "--fasta %s", fasta), "tiny"},
        {"shap -m models/bpnet" PEAKS, "has control inputs"},
        {text("shap -m models/bpnet --fasta %s" CONTROLS, fasta), "no coordinates"},
        {"shap -m models/bpnet --control genome/control_plus.bw" PEAKS, "takes 2 control channels"},
        {"shap -m models/bpnet --control a.bw --control b.bw" PEAKS, "a.bw"},
        {"shap -m models/bpnet --input-data genome/twotask.json" PEAKS, "no input for 2"},
        {"shap" NO_BIAS "--control genome/control_plus.bw" PEAKS, "no input for 1"},
        {"shap" NO_BIAS "--heads count" PEAKS, "the heads are counts, profile"},
        {"shap" NO_BIAS "--task 1" PEAKS, "no task 1"},
        {"predict -m models/branched.h5 --bigwig" PEAKS, "no profile head"},
        {"predict -m models/bpnet --no-control --per-strand" PEAKS, "one count for both"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const char *folder = new_folder();
        assert_refused(
            run_in(fixture_path("."), "clift %s --device cpu -o %s", cases[i][0], folder),
            cases[i][1], folder);
    }
}

static void wrong_usage_is_told_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "Usage: clift COMMAND"},
        {"score", "no command \"score\""},
        {"shap" PEAKS "-o x", "name a model"},
        {"shap" NO_BIAS PEAKS, "name an output folder"},
        {"shap" NO_BIAS "-g g.fa -o x", "either -g and -r, or --fasta"},
        {"shap" NO_BIAS PEAKS "--fasta s.fa -o x", "either -g and -r, or --fasta"},
        {"shap" NO_BIAS PEAKS "-o x -o y", "only once"},
        {"shap" NO_BIAS "--fasta s.fa --bigwig -o x", "--bigwig needs regions"},
        {"shap" NO_BIAS PEAKS "-o x --control a.bw b.bw", "unexpected argument \"b.bw\""},
        {"shap" NO_BIAS PEAKS CONTROLS "-o x --no-control", "only one of"},
        {"shap --smooth 7,81", "must follow"},
        {"shap --control a.bw --smooth 7", "SIGMA,WIDTH"},
        {"shap --shuffles 0", "from 1 to"},
        {"shap --seed 4294967296", "whole number"},
        {"shap --threads two", "\"two\""},
        {"shap --dtype float64", "float16|float32"},
        {"shap --device gpu", "auto|cpu|cuda"},
        {"predict --shuffles 3", "unrecognized option"},
        {"shap --image-size 32", "unrecognized option"},
        {"eval --model-json m.json", "unrecognized option"},
        {"validate" NO_BIAS, "--expected"},
        {"validate" NO_BIAS PEAKS "--expected e.h5", "holds its own inputs"},
        {"bench" NO_BIAS "--seconds -1", "--seconds takes"},
        {"bench" NO_BIAS "--rows 0", "--rows takes"},
        {"inspect", "name a model"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const command_result result = run_in(fixture_path("."), "LC_ALL=C clift %s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

static void every_group_in_the_help_has_options(void **state)
{
    (void)state;
    const command_result empty = succeeded(run_in(
        fixture_path("."),
        "for c in shap predict ism variants footprint marginalize eval validate bench inspect"
        " tracks report; do"
        " clift $c --help; done | awk '/^ [A-Z].*:$/ { n++; header = $0; getline;"
        " if (!NF) print header } END { exit n < 30 }'"));
    assert_string_equal(empty.out, "");
}

static void a_failed_write_spares_earlier_results(void **state)
{
    (void)state;
    const char *folder = run_to_folder(fixture_path("."), "shap --shuffles 1" NO_BIAS PEAKS);
    const char *before = succeeded(run_in(folder, "sha256sum *.*")).out;
    assert_refused(
        run_in(fixture_path("."),
               "ulimit -f 16; clift shap --overwrite --shuffles 2 --device cpu" NO_BIAS PEAKS
               "-o %s",
               folder),
        "make room", NULL);
    assert_string_equal(succeeded(run_in(folder, "sha256sum *.*")).out, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_input_is_refused),
        cmocka_unit_test(wrong_usage_is_told_apart),
        cmocka_unit_test(every_group_in_the_help_has_options),
        cmocka_unit_test(a_failed_write_spares_earlier_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
