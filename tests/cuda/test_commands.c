/* Every command that takes --device, on the GPU against the CPU. */
#include <string.h>

#include "base/util.h"
#include "gpu.h"
#include "support/command.h"
#include "support/h5.h"

#define GENOME " -g genome/genome.fa"
#define PEAKS GENOME " -r genome/peaks.bed"
#define BPNET " -m models/bpnet.h5 --input-data genome/control.json"
#define FOLDS " -m models/chrombpnet-nobias.h5 -m models/chrombpnet-nobias-fold1.h5"

typedef struct {
    const char *file, *dataset;
} result;

/* @return the folder of results. */
static const char *run_job(const char *settings, const char *job, const char *device_note)
{
    static int runs;
    const char *folder = scratch_path(text("run%d", runs++));
    const command_result run =
        succeeded(run_in(fixture_path("."), "%s clift %s -o %s", settings, job, folder));
    assert_contains(run.err, device_note);
    assert_contains(read_file(text("%s/run.json", folder), NULL), device_note);
    return folder;
}

/* `results` end with a null file. */
static void assert_within(const char *actual, const char *expected, const result *results,
                          double tolerance)
{
    for (const result *r = results; r->file; r++) {
        const h5_array a = h5_floats(text("%s/%s", actual, r->file), r->dataset);
        const h5_array e = h5_floats(text("%s/%s", expected, r->file), r->dataset);
        assert_int_equal(a.count, e.count);
        assert_below(relative_error(a.floats, e.floats, a.count), tolerance,
                     text("the error of %s in %s/%s", r->dataset, actual, r->file));
    }
}

static void assert_agrees(const char *job, const result *results, double exact_tolerance)
{
    const char *cpu = run_job("", text("%s --device cpu", job), "cpu (");
    const char *exact = run_job("", text("%s --device cuda", job), "cuda:0 (");
    assert_within(exact, cpu, results, exact_tolerance);
    assert_within(run_job("", job, "cuda:0 ("), exact, results, 0);
    assert_within(run_job("", text("%s --precision fast", job), "cuda:0 ("), cpu, results, 1e-2);
    if (gpu_is_real())
        return;

    /* Room for three or four queues, and then only a row or two at a time. */
    const char *tight = text("CLIFT_SIM_MEMORY=%d", strstr(job, FOLDS) ? 513 : 385);
    assert_within(run_job(tight, job, "cuda:0 ("), cpu, results, exact_tolerance);
}

static void shap_agrees(void **state)
{
    (void)state;
    static const result results[] = {
        {"counts_scores.h5", "hyp_scores"}, {"profile_scores.h5", "hyp_scores"}, {0}};
    assert_agrees("shap --dtype float32" BPNET PEAKS, results, 1e-4);
}

static void predict_agrees(void **state)
{
    (void)state;
    static const result results[] = {{"predictions.h5", "logits"}, {0}};
    assert_agrees("predict" BPNET PEAKS, results, 1e-5);
}

static void ism_agrees(void **state)
{
    (void)state;
    static const result results[] = {
        {"counts_ism.h5", "delta"}, {"profile_ism.h5", "delta"}, {"predicted.h5", "profile"}, {0}};
    assert_agrees("ism --window 20 --dtype float32" BPNET PEAKS, results, 1e-4);
    assert_agrees("ism --window 7 --dtype float32" FOLDS PEAKS, results, 1e-4);
}

static void variants_agree(void **state)
{
    (void)state;
    static const char list[] = "chr1\t500\tA\tC\tfirst\n"
                               "chr1\t1500\tTAGG\tT\tdeletion\n"
                               "chr1\t900\tC\tA\tsecond\n";
    static const result results[] = {{"variant_predictions.h5", "allele1_profile"},
                                     {"variant_predictions.h5", "allele2_profile"},
                                     {"counts_variant_scores.h5", "allele1_hyp_scores"},
                                     {"profile_variant_scores.h5", "allele2_hyp_scores"},
                                     {0}};
    const char *job = text("variants -v %s --shap --shuffles 3 --null 2 --dtype float32" GENOME,
                           write_scratch("variants.tsv", list, sizeof list - 1));
    assert_agrees(text("%s" BPNET, job), results, 1e-4);
    assert_agrees(text("%s" FOLDS, job), results, 1e-4);
}

static void footprint_agrees(void **state)
{
    (void)state;
    static const char motifs[] = "GATA\tAGATAAG\n";
    static const result results[] = {{"footprints.h5", "control/profile"},
                                     {"footprints.h5", "GATA/profile"},
                                     {"footprints.h5", "GATA/counts"},
                                     {0}};
    assert_agrees(text("footprint --motifs %s" FOLDS PEAKS,
                       write_scratch("motifs.tsv", motifs, sizeof motifs - 1)),
                  results, 1e-5);
}

static void eval_agrees(void **state)
{
    (void)state;
    static const result results[] = {{"embeddings.h5", "hidden"}, {"embeddings.h5", "logits"}, {0}};
    assert_agrees("eval -m simclr/ckpt-tf1-sk-se -i simclr/images", results, 1e-4);
}

static void validate_passes(void **state)
{
    (void)state;
    static const char *const cases[] = {"-m models/bpnet.h5 --expected expected/bpnet.h5",
                                        "--expected cpu --shuffles 2" BPNET PEAKS};
    for (size_t i = 0; i < CLIFT_COUNT(cases); i++) {
        const command_result run =
            succeeded(run_in(fixture_path("."), "clift validate --device cuda %s", cases[i]));
        assert_null(strstr(run.err, "gives wrong numbers"));
        assert_contains(run.err, "cuda:0 (");
        assert_contains(run.out, "profile_hyp");
    }
}

/* Predictions and DeepSHAP. Five rows leave a recurrent layer's last block part empty. */
static void attention_and_recurrent_models_validate(void **state)
{
    (void)state;
    static const struct {
        const char *name, *heads;
    } models[] = {{"attention.legacy-13-N", "y"},
                  {"rotary.dynamo-23-1", "y"},
                  {"danq.legacy-17-N", "y"},
                  {"gru.dynamo-20-1", "y"},
                  {"unet.dynamo-19-N", "y:sum"}};
    for (size_t i = 0; i < 2 * CLIFT_COUNT(models); i++) {
        const command_result run =
            succeeded(run_in(fixture_path("."),
                             "clift validate --device cuda --precision %s --expected cpu --rows 5 "
                             "-m ../onnx/exports/%s.onnx --heads %s --shuffles 2" PEAKS,
                             i % 2 ? "fast" : "exact", models[i / 2].name, models[i / 2].heads));
        assert_null(strstr(run.err, "gives wrong numbers"));
        assert_contains(run.err, "cuda:0 (");
        assert_contains(run.err, "compared 5 samples");
        assert_contains(run.out, "outputs/y");
        assert_contains(run.out, "hyp/y");
    }
}

static void devices_describes_the_gpu(void **state)
{
    (void)state;
    static const char *const facts[] = {"cuda:0 (",        "compute capability", "GiB",
                                        "driver for CUDA", "cuDNN 9.",           "cuBLAS 1"};
    const char *list = succeeded(run_in(".", "clift devices")).out;
    for (size_t i = 0; i < CLIFT_COUNT(facts); i++)
        assert_contains(list, facts[i]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shap_agrees),
        cmocka_unit_test(predict_agrees),
        cmocka_unit_test(ism_agrees),
        cmocka_unit_test(variants_agree),
        cmocka_unit_test(footprint_agrees),
        cmocka_unit_test(eval_agrees),
        cmocka_unit_test(validate_passes),
        cmocka_unit_test(attention_and_recurrent_models_validate),
        cmocka_unit_test(devices_describes_the_gpu),
    };
    choose_gpu(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
