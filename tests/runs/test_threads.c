/* Every job gives the same files with any number of threads. CI also runs this under
 * ThreadSanitizer, so each job has both more rows than threads and fewer. */
#include <stdio.h>
#include <string.h>

#include "runs/runs.h"

#define FOLDS NO_BIAS "-m models/chrombpnet-nobias-fold1.h5 "

static void assert_threads_change_nothing(const char *job)
{
    const char *one = run_to_folder(fixture_path("."), text("%s --threads 1", job));
    assert_same_results(run_to_folder(fixture_path("."), text("%s --threads 4", job)), one);
}

static void jobs_on_regions(void **state)
{
    (void)state;
    const char *motifs = scratch_path("motifs.tsv");
    const char *const jobs[] = {
        "shap --shuffles 3 --stderr --bigwig" FOLDS,
        "predict --rc-average --bigwig -m models/bpnet.h5" CONTROLS,
        "ism --window 6 --bigwig" NO_BIAS,
        text("footprint --motifs %s" NO_BIAS, motifs),
        text("marginalize --pair GATA,GATA --gaps 0:2 --rc-average --motifs %s" FOLDS, motifs),
    };
    succeeded(run("echo GATA AGATAAG >%s", motifs));
    for (size_t i = 0; i < CLIFT_COUNT(jobs); i++)
        for (int rows = 1; rows <= 20; rows += 19)
            assert_threads_change_nothing(text("%s" GENOME "-r %s", jobs[i], many_regions(rows)));
}

static void jobs_on_variants(void **state)
{
    (void)state;
    const char *table = scratch_path("variants.tsv");
    for (int rows = 1; rows <= 12; rows += 11) {
        succeeded(run("seq %d | awk '{ print \"chr1\", 500 + 70 * $1, \"A\", $1 %% 3 ? \"C\" : "
                      "\"AGG\", \"v\" $1 }' >%s",
                      rows, table));
        assert_threads_change_nothing(text("variants --allow-mismatch --null 2 --shap --shuffles 2 "
                                           "--peaks genome/peaks.bed -v %s" GENOME FOLDS,
                                           table));
    }
}

/* With enough samples to divide the checks, the journal, the tables and the tracks among threads.
 */
static void long_jobs_resumed(void **state)
{
    (void)state;
    const char *table = scratch_path("many.tsv");
    const char *const jobs[] = {
        text("predict --bigwig -m models/bpnet.h5" CONTROLS GENOME "-r %s", many_regions(400)),
        text("variants --allow-mismatch --forward-only --null 1 --peaks %s -v %s" GENOME FOLDS,
             many_regions(40), table),
    };
    succeeded(
        run("seq 300 | awk '{ print \"chr1\", 300 + $1 * 37 %% 1800, \"A\", \"C\", \"v\" $1 }' >%s",
            table));
    for (size_t i = 0; i < CLIFT_COUNT(jobs); i++) {
        const char *one = run_to_folder(fixture_path("."), text("%s --threads 1", jobs[i]));
        const char *four =
            run_to_folder(fixture_path("."), text("%s --threads 4 --shard 0/1", jobs[i]));
        succeeded(run("J=%s/clift-unfinished/part-0.journal; truncate -s -1 $J", four));
        assert_contains(
            succeeded(run("clift %s --device cpu --threads 4 -o %s", jobs[i], four)).err,
            "resuming");
        assert_same_results(four, one);
        if (i == 1)
            succeeded(run("sed 1d %s/variant_scores.tsv | cut -f 1-5 | tr '\\t' ' ' | cmp - %s",
                          four, table));
    }
}

/* Whether the timers count the whole of a phase as the time of one thread alone. */
static bool is_all_alone(const char *log, const char *phase)
{
    char wall[32], alone[32];
    const char *line = strstr(log, text("timer: %s:", phase));
    assert_non_null(line);
    assert_int_equal(sscanf(line, "timer: %*s %31s s wall, %*s s CPU, %31s s alone", wall, alone),
                     2);
    return strcmp(wall, alone) == 0;
}

static void the_timers_tell_shared_time_from_serial(void **state)
{
    (void)state;
    for (int threads = 1; threads <= 2; threads++) {
        const char *log =
            succeeded(run("CLIFT_TIMERS=1 \"$CLIFT\" predict --device cpu" NO_BIAS PEAKS
                          "--threads %d -o %s",
                          threads, new_folder()))
                .err;
        assert_int_equal(is_all_alone(log, "compute"), threads == 1);
        assert_true(is_all_alone(log, "publish"));
    }
}

static void jobs_on_images(void **state)
{
    (void)state;
    assert_threads_change_nothing(
        "eval -m simclr/ckpt-tf1-pretrain -i simclr/images --train simclr/images -k 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_on_regions),
        cmocka_unit_test(jobs_on_variants),
        cmocka_unit_test(long_jobs_resumed),
        cmocka_unit_test(the_timers_tell_shared_time_from_serial),
        cmocka_unit_test(jobs_on_images),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
