/* Several models as one: from separate files, and from archives. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/model.h"
#include "pack.h"
#include "support/command.h"
#include "support/h5.h"

#define DATA "variables/variables.data-00000-of-00001"
#define PATHS(...) ((const char *[]){__VA_ARGS__, NULL})

static const char *model(const char *name)
{
    return fixture_path(text("models/%s", name));
}

static const char *fold_name(int fold)
{
    return fold ? text("chrombpnet-nobias-fold%d.h5", fold) : "chrombpnet-nobias.h5";
}

static const char *fold_file(int fold)
{
    return model(fold_name(fold));
}

/* Whatever the outcome, nothing may be left in TMPDIR. */
static clift_status load(const char *const *paths, const char *pattern, clift_model **out,
                         clift_error *err)
{
    size_t count = 0;
    while (paths[count])
        count++;
    assert_int_equal(mkdir(scratch_path("tmp"), 0700), 0);
    setenv("TMPDIR", scratch_path("tmp"), true);
    const clift_status status =
        clift_model_load_folds(paths, count, &(clift_model_options){.member = pattern}, out, err);
    assert_int_equal(rmdir(scratch_path("tmp")), 0);
    unsetenv("TMPDIR");
    return status;
}

static void assert_error(const char *const *paths, const char *pattern, const char *cause)
{
    clift_model *loaded;
    clift_error err;
    if (!load(paths, pattern, &loaded, &err))
        fail_test("%s was accepted, and should have been refused with \"%s\"", *paths, cause);
    assert_null(loaded);
    assert_contains(err.message, cause);
    assert_null(strstr(err.message, scratch_path("tmp")));
}

/* The archive gives the folds that the loose files do, by their digests. */
static void assert_holds(const char *archive, const char *pattern, const char *const *loose)
{
    clift_model *a, *b;
    clift_error err;
    assert_ok(load(PATHS(archive), pattern, &a, &err), &err);
    assert_ok(load(loose, NULL, &b, &err), &err);
    assert_int_equal(a->info.fold_count, b->info.fold_count);
    for (int fold = 0; fold < a->info.fold_count; fold++) {
        assert_string_equal(a->folds[fold]->digest.hex, b->folds[fold]->digest.hex);
        assert_string_equal(clift_model_describe_fold(a, fold)->path, archive);
    }
    clift_model_free(a);
    clift_model_free(b);
}

static packed encode(int fold, const char *kind, const char *suffix, const char *source)
{
    return (packed){text("./fold_%d/model.%s.fold_%d.ENCSR000AAA.%s", fold, kind, fold, suffix),
                    .source = source};
}

static packed no_bias(int fold)
{
    return encode(fold, "chrombpnet_nobias", "h5", fold_file(fold % 3));
}

static const char *saved_model_tar(void)
{
    return pack("saved.tar", PACK_TAR, {"m/" DATA, .source = model("chrombpnet-nobias/" DATA)},
                {"m/saved_model.pb", .source = model("chrombpnet-nobias/saved_model.pb")},
                {"m/._saved_model.pb", .source = model("pooled.json")},
                {"m/keras_metadata.pb", .source = model("chrombpnet-nobias/keras_metadata.pb")},
                {"m/variables/variables.index",
                 .source = model("chrombpnet-nobias/variables/variables.index")});
}

static const char *encode_archive(void)
{
    return pack("encode.gz", PACK_TAR_GZIP, {.name = "./README.md"},
                encode(0, "chrombpnet", "h5", model("chrombpnet-full.h5")), no_bias(2),
                encode(0, "chrombpnet_nobias", "tar", saved_model_tar()), no_bias(0), no_bias(1));
}

static void unlike_or_repeated_models_are_no_folds(void **state)
{
    const char *checkpoint = fixture_path("simclr/ckpt-tf1-r18");
    (void)state;
    assert_error(PATHS(fold_file(0), fold_file(1), fold_file(0)), NULL, "same weights");
    assert_error(PATHS(fold_file(0), model("chrombpnet-nobias")), NULL, "same weights");
    assert_error(PATHS(model("keras3.h5"), model("keras3.keras")), NULL, "same weights");
    assert_error(PATHS(fold_file(0), model("chrombpnet-full.h5")), NULL, "full ChromBPNet");
    assert_error(PATHS(model("bpnet.h5"), model("bpnet-twotask.h5")), NULL, "3 and 5 inputs");
    assert_error(PATHS(model("pooled.h5"), model("branched.h5")), NULL, "1 and 2 outputs");
    assert_error(PATHS(model("bpnet.h5"), model("bpnet-perstrand.h5")), NULL,
                 "input sequence (200 x 4) where the other has sequence (160 x 4)");
    assert_error(PATHS(checkpoint, checkpoint), NULL, "one at a time");
    assert_error(PATHS(fold_file(0)), "*", "is not an archive");
}

/* Replaces every occurrence of a text by one of the same length. */
static const char *renamed(const char *path, const char *from, const char *to)
{
    size_t size;
    char *content = read_file(path, &size);
    for (char *at; (at = memmem(content, size, from, strlen(from)));)
        memmove(at, to, strlen(from));
    return write_scratch("renamed.h5", content, size);
}

static void outputs_must_have_the_same_names(void **state)
{
    (void)state;
    assert_error(PATHS(fold_file(0), renamed(fold_file(1), "logcount_pred", "logcount_pref")), NULL,
                 "where the other has wo_bias_bpnet_logcount_prefictions (1)");
}

static void an_encode_archive_gives_the_mean_of_its_no_bias_models(void **state)
{
    (void)state;
    assert_holds(encode_archive(), NULL, PATHS(fold_file(0), fold_file(1), fold_file(2)));
    succeeded(run_in(scratch_path("."), "clift predict -m %s -m %s -m %s -g %s -r %s -o mean",
                     fold_file(0), fold_file(1), fold_file(2), fixture_path("genome/genome.fa"),
                     fixture_path("genome/peaks.bed")));
    const h5_array got = h5_floats(scratch_path("mean/predictions.h5"), "logits");
    float *mean = allocate(got.count, sizeof *mean);
    for (int fold = 0; fold < 3; fold++) {
        const h5_array one =
            h5_floats(fixture_path(text("expected/%s", fold_name(fold))), "logits");
        assert_int_equal(one.count, got.count);
        for (size_t i = 0; i < got.count; i++)
            mean[i] += one.floats[i] / 3;
    }
    assert_below(largest_error(got.floats, mean, got.count), 1e-4, "the error of the mean");
}

static void a_pattern_chooses_members(void **state)
{
    const char *archive = encode_archive();
    (void)state;
    assert_holds(archive, "./fold_1/", PATHS(fold_file(1)));
    assert_holds(archive, "fold_[02]/*nobias*", PATHS(fold_file(0), fold_file(2)));
    assert_holds(archive, "model.chrombpnet.fold_0*", PATHS(model("chrombpnet-full.h5")));
    assert_holds(archive, "*fold_0*.tar", PATHS(model("chrombpnet-nobias")));
    assert_error(PATHS(archive), "*.h5", "fold 0 has both");
    assert_error(PATHS(archive), "*bias_scaled*", "no model in it matches *bias_scaled*");

    archive = pack("seeds.zip", PACK_ZIP, {"seed10.h5", .source = fold_file(1)},
                   {"seed9.h5", .source = fold_file(0)});
    assert_error(PATHS(archive), NULL, "not named as folds");
    assert_holds(archive, "seed*", PATHS(fold_file(0), fold_file(1)));
}

static void a_missing_fold_is_an_error(void **state)
{
    const packed log = {.name = "fold_2/logs/log.tsv"};
    (void)state;
    assert_error(PATHS(encode_archive()), "*.chrombpnet.*", "fold 1 is missing");
    assert_error(PATHS(pack("a", PACK_TAR, no_bias(1), no_bias(2))), NULL, "fold 0 is missing");
    assert_error(PATHS(pack("a", PACK_TAR, no_bias(0), no_bias(1), log)), NULL,
                 "fold 2 is missing");
    assert_error(PATHS(pack("a", PACK_TAR, no_bias(0), encode(1, "chrombpnet_nobias", "h5", NULL))),
                 NULL, "fold_1.ENCSR000AAA.h5: the file is empty");
    const char *gap = pack("a", PACK_TAR, no_bias(0), no_bias(2));
    assert_error(PATHS(gap), NULL, "fold 1 is missing");
    assert_holds(gap, "fold_[02]", PATHS(fold_file(0), fold_file(2)));
    assert_holds(pack("a", PACK_TAR, {"Fold1.h5", .source = fold_file(0)},
                      {"scaffold_7.txt", .source = NULL}, {"Fold2.h5", .source = fold_file(1)}),
                 NULL, PATHS(fold_file(0), fold_file(1)));
}

static void any_container_may_be_packed_and_nested(void **state)
{
    (void)state;
    assert_holds(saved_model_tar(), NULL, PATHS(model("chrombpnet-nobias")));
    assert_holds(pack("x.h5.gz", PACK_GZIP, {"x", .source = fold_file(0)}), NULL,
                 PATHS(fold_file(0)));
    assert_holds(pack("a", PACK_TAR, {"in/k.keras", .source = model("keras3.keras")}), NULL,
                 PATHS(model("keras3.keras")));
    assert_holds(pack("a", PACK_ZIP, {"mod\xc3\xa8le/p.json", .source = model("pooled.json")},
                      {"__MACOSX/._p.h5", .source = NULL},
                      {"mod\xc3\xa8le/p.h5", .source = model("pooled.h5")}),
                 NULL, PATHS(model("pooled.h5")));
    assert_holds(pack("a", PACK_ZIP, {"all.tar.gz", .source = encode_archive()}), NULL,
                 PATHS(fold_file(0), fold_file(1), fold_file(2)));
    assert_error(PATHS(pack("a", PACK_TAR, {"d/p.h5", .source = model("pooled.h5")})), NULL,
                 "d/p.h5: the file holds weights only, and there is no p.json");
    assert_error(PATHS(pack("a", PACK_TAR, {.name = "README"})), NULL, "holds no Keras model");
}

static void names_and_links_lead_nowhere(void **state)
{
    const char *outside = scratch_path("outside.h5");
    const char *const names[] = {outside, "../../outside.h5", "../../../outside.h5",
                                 "up/outside.h5"};
    (void)state;
    for (size_t i = 0; i < CLIFT_COUNT(names); i++) {
        assert_holds(pack("a", PACK_TAR, {"up", .link = scratch_path(".")},
                          {names[i], .source = fold_file(0)}),
                     NULL, PATHS(fold_file(0)));
        assert_false(file_exists(outside));
    }
    assert_error(PATHS(pack("a", PACK_TAR, {"m.h5", .link = fold_file(0)})), NULL, "as a link");
    assert_error(
        PATHS(pack("a", PACK_TAR, {"m.h5", .link = outside}, {"m.h5", .source = fold_file(0)})),
        NULL, "as a link");
    assert_error(PATHS(pack("a", PACK_TAR, no_bias(0), no_bias(0))), NULL, "twice");
    assert_false(file_exists(outside));
}

static void damage_anywhere_in_an_archive_is_caught(void **state)
{
    enum { TRIALS = 12, TAR_BLOCK = 512 };
    const char *const archives[] = {encode_archive(), model("keras3.keras")};
    size_t size;
    (void)state;

    for (size_t i = 0; i < CLIFT_COUNT(archives); i++) {
        char *content = read_file(archives[i], &size);
        for (int trial = 1; trial < TRIALS; trial++) {
            const size_t at = size * trial / TRIALS;
            assert_error(PATHS(write_scratch("a", content, at)), NULL, "truncated or damaged");
            content[at] ^= 4;
            assert_error(PATHS(write_scratch("a", content, size)), NULL, "damaged");
            content[at] ^= 4;
        }
    }
    read_file(fold_file(0), &size);
    const char *tar = read_file(pack("a", PACK_TAR, no_bias(0), no_bias(1)), NULL);
    assert_error(PATHS(write_scratch("a", tar, TAR_BLOCK + CLIFT_ROUND_UP(size, TAR_BLOCK))), NULL,
                 "truncated");
}

static void a_run_names_the_members_that_it_took(void **state)
{
    const char *member = "fold_2/model.chrombpnet_nobias.fold_2.ENCSR000AAA.h5";
    (void)state;
    encode_archive();
    const command_result result =
        succeeded(run_in(scratch_path("."), "clift predict -m encode.gz -g %s -r %s -o named",
                         fixture_path("genome/genome.fa"), fixture_path("genome/peaks.bed")));
    assert_contains(result.err, text("model: encode.gz:%s (", member));
    assert_contains(read_file(scratch_path("named/run.json"), NULL),
                    text("\"member\": \"%s\"", member));
}

static void inspect_lists_an_archive(void **state)
{
    (void)state;
    encode_archive();
    const char *out = succeeded(run_in(scratch_path("."), "clift inspect encode.gz")).out;
    assert_contains(out, "0     H5                0.06  fold_0/model.chrombpnet.fold_0.");
    assert_contains(out, "0     SavedModel  ");
    assert_contains(out, " encode.gz:fold_2/model.chrombpnet_nobias.fold_2.ENCSR000AAA.h5\n");
    assert_contains(out, "folds       3");
    assert_refused(run_in(scratch_path("."), "TMPDIR=absent clift inspect encode.gz"), "set TMPDIR",
                   NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unlike_or_repeated_models_are_no_folds),
        cmocka_unit_test(outputs_must_have_the_same_names),
        cmocka_unit_test(an_encode_archive_gives_the_mean_of_its_no_bias_models),
        cmocka_unit_test(a_pattern_chooses_members),
        cmocka_unit_test(a_missing_fold_is_an_error),
        cmocka_unit_test(any_container_may_be_packed_and_nested),
        cmocka_unit_test(names_and_links_lead_nowhere),
        cmocka_unit_test(damage_anywhere_in_an_archive_is_caught),
        cmocka_unit_test(a_run_names_the_members_that_it_took),
        cmocka_unit_test(inspect_lists_an_archive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
