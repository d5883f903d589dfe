/* A job that is cut off carries on, and one folder never mixes two jobs. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "runs/runs.h"

#define JOURNAL "/clift-unfinished/part-0.journal"

/* Starts a job, waits until it has saved some rows, and then runs `meanwhile` beside it. */
static command_result interrupt(const char *job, const char *folder, const char *meanwhile)
{
    return run("\"$CLIFT\" %s --device cpu -o %s &\n"
               "until [ -s %s" JOURNAL " ] || ! kill -0 $!; do sleep 0.01; done\n"
               "kill -STOP $!; %s; kill -CONT $!; wait $!",
               job, folder, folder, meanwhile);
}

static const char *long_job(void)
{
    return text("shap --bigwig" NO_BIAS GENOME "-r %s", many_regions(100));
}

static void a_signal_loses_nothing(void **state)
{
    (void)state;
    const char *job = long_job(), *whole = run_to_folder(fixture_path("."), job);
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < CLIFT_COUNT(signals); i++) {
        const char *folder = new_folder();
        const command_result cut = interrupt(job, folder, text("kill -%d $!", signals[i]));
        assert_int_equal(cut.status, 128 + signals[i]);
        if (signals[i] == SIGTERM)
            assert_contains(cut.err, "the same command carries on");
        assert_string_equal(succeeded(run("ls %s", folder)).out, "clift-unfinished\n");
        succeeded(run("clift %s --device cpu --threads 1 -o %s", job, folder));
        assert_same_results(folder, whole);
    }
}

static void two_runs_cannot_write_the_same_part(void **state)
{
    (void)state;
    const char *job = long_job(), *folder = new_folder(), *log = scratch_path("others.log");
    succeeded(
        interrupt(text("%s --shard 0/2", job), folder,
                  text("{ for how in '--shard 0/2' '' '--seed 1 --overwrite' '--shard 1/2';"
                       " do clift %s --device cpu -o %s $how; echo status $?; done;"
                       " clift merge %s; echo status $?; } 2>&1 |"
                       " grep -o -e 'another run is writing [a-z]*' -e 'status.*' | xargs >%s",
                       job, folder, folder, log)));
    assert_string_equal(read_file(log, NULL),
                        "another run is writing shard status 1 another run is writing in status 1 "
                        "another run is writing in status 1 status 0 "
                        "another run is writing in status 1\n");
    succeeded(run("clift merge %s", folder));
}

static void a_full_disk_loses_nothing(void **state)
{
    (void)state;
    const char *job = text("predict" NO_BIAS GENOME "-r %s", many_regions(150));
    const char *whole = run_to_folder(fixture_path("."), job), *folder = new_folder();
    for (int blocks = 40; blocks <= 120; blocks += 40) {
        const command_result result =
            run("ulimit -f %d; clift %s --device cpu -o %s", blocks, job, folder);
        assert_refused(result, "make room", NULL);
        assert_int_equal(strstr(result.err, "resuming") != NULL, blocks > 40);
    }
    assert_contains(succeeded(run("clift %s --device cpu -o %s", job, folder)).err, "resuming");
    assert_same_results(folder, whole);
}

/* So many quick blocks are written several at a time, and the disk fills in the middle of some. */
static void a_full_disk_keeps_every_block_that_fitted(void **state)
{
    (void)state;
    enum { LIMIT = 512 * 400 };
    const char *job = text("predict --device cpu" NO_BIAS GENOME "-r %s", many_regions(400));
    const char *folder = new_folder();
    const command_result full = run("ulimit -f %d; clift %s -o %s", LIMIT / 512, job, folder);
    size_t size;

    assert_refused(full, "make room", NULL);
    read_file(text("%s" JOURNAL, folder), &size);
    assert_int_in_range(size, LIMIT - 2000, LIMIT);
    const char *resumed = strstr(succeeded(run("clift %s -o %s", job, folder)).err, "resuming: ");
    assert_non_null(resumed);
    const long saved = strtol(resumed + strlen("resuming: "), NULL, 10);
    assert_int_in_range(saved, 100, 399);
    assert_contains(full.err, text(" %ld samples are saved", saved));
    assert_same_results(folder, run_to_folder(fixture_path("."), job));
}

static void torn_or_damaged_rows_are_done_again(void **state)
{
    (void)state;
    const char *whole = run_to_folder(fixture_path("."), SMALL);
    static const char *const harms[][2] = {
        {"truncate -s -1 $J", "unfinished"},
        {"truncate -s 20 $J", "unfinished"},
        {"printf xx | dd of=$J bs=1 seek=5000 conv=notrunc", "damaged"},
        {"truncate -s 5000 $J; truncate -s 90000 $J", "unfinished"},
    };
    for (size_t i = 0; i < CLIFT_COUNT(harms); i++) {
        const char *folder = run_to_folder(fixture_path("."), SMALL "--shard 0/1");
        succeeded(run("J=%s" JOURNAL "; %s", folder, harms[i][0]));
        assert_refused(run("clift merge %s", folder), harms[i][1], NULL);
        succeeded(run("clift " SMALL "-o %s", folder));
        assert_same_results(folder, whole);
    }
}

static void other_work_is_refused_unless_overwritten(void **state)
{
    (void)state;
    const char *edited = scratch_path("edited.fa");
    succeeded(run("sed '2,$y/AC/CA/' genome/genome.fa >%s", edited));
    const char *const others[][2] = {
        {SMALL "--seed 1", "seed"},
        {SMALL "--dtype float32", "dtype"},
        {SMALL "--precision fast", "precision"},
        {"predict --device cpu" NO_BIAS PEAKS, "command"},
        {"shap --shuffles 1 --heads counts -m models/chrombpnet-full.h5" PEAKS, "model"},
        {SMALL "--centre midpoint", "centre"},
        {text("shap --shuffles 1 --heads counts" NO_BIAS GENOME "-r %s",
              write_scratch_text("other.bed", "chr1 1000 1200 a 0 . 1.5 2 3 100\n")),
         "input"},
        {text("shap --shuffles 1 --heads counts" NO_BIAS "-g %s -r genome/peaks.bed", edited),
         "input"},
    };
    const char *folders[] = {run_to_folder(fixture_path("."), SMALL),
                             run_to_folder(fixture_path("."), SMALL "--shard 0/2")};
    const char *predicted = run_to_folder(fixture_path("."), others[3][0]);

    for (size_t f = 0; f < CLIFT_COUNT(folders); f++) {
        const char *contents = text("find %s -type f | sort | xargs sha256sum", folders[f]);
        const char *before = succeeded(run("%s", contents)).out;
        for (size_t i = 0; i < CLIFT_COUNT(others); i++)
            assert_refused(run("clift %s -o %s", others[i][0], folders[f]),
                           text("differ in: %s", others[i][1]), NULL);
        assert_string_equal(succeeded(run("%s", contents)).out, before);
        succeeded(run("clift %s --overwrite -o %s", others[3][0], folders[f]));
        assert_same_results(folders[f], predicted);
    }
}

static void other_controls_are_other_work(void **state)
{
    (void)state;
    const char *job = "predict -m models/bpnet.h5" PEAKS;
    const char *plus = "--control genome/control_plus.bw",
               *minus = "--control genome/control_minus.bw";
    const char *folder = run_to_folder(fixture_path("."), text("%s %s %s", job, plus, minus));
    assert_refused(run("clift %s %s %s -o %s", job, minus, plus, folder), "differ in: input", NULL);
    assert_refused(run("clift %s --no-control -o %s", job, folder), "differ in: input", NULL);
    assert_contains(succeeded(run("clift %s" CONTROLS "-o %s", job, folder)).err, "already");
}

static void finished_work_is_not_done_again_unless_files_are_gone(void **state)
{
    (void)state;
    const char *whole = run_to_folder(fixture_path("."), SMALL);
    const char *folder = run_to_folder(fixture_path("."), SMALL);
    assert_contains(succeeded(run("rm %s/*.bw; clift " SMALL "-o %s", folder, folder)).err,
                    "already");
    assert_same_results(folder, whole);
    assert_contains(succeeded(run("rm %s/*.h5; clift " SMALL "-o %s", folder, folder)).err,
                    "add up");
    assert_same_results(folder, whole);
}

static void a_failed_track_loses_nothing_even_with_overwrite(void **state)
{
    (void)state;
    const char *folder = new_folder(), *again = text("clift " SMALL "--overwrite -o %s", folder);
    assert_refused(run("mkdir -p %s/counts_scores.bw; %s", folder, again), "counts_scores.bw",
                   NULL);
    assert_contains(succeeded(run("rmdir %s/counts_scores.bw; %s", folder, again)).err, "already");
    assert_same_results(folder, run_to_folder(fixture_path("."), SMALL));
    assert_contains(succeeded(run("%s", again)).err, "add up");
}

static void what_is_left_of_an_earlier_run_is_pointed_out(void **state)
{
    (void)state;
    const char *folder = run_to_folder(fixture_path("."), SMALL);
    assert_contains(succeeded(run("clift merge %s", folder)).err, "warning: no shards to merge");
    succeeded(run("clift report %s", folder));
    assert_contains(succeeded(run("clift " SMALL "--seed 1 --overwrite -o %s", folder)).err,
                    "report.html shows the results that were replaced");
}

static void a_strangers_files_are_not_replaced_unasked(void **state)
{
    (void)state;
    const char *folder = new_folder();
    succeeded(
        run("mkdir %s && cd %s && echo a >profile_scores.h5 && echo b >notes.txt", folder, folder));
    assert_refused(run("clift " SMALL "-o %s", folder), "already holds profile_scores.h5", NULL);
    assert_contains(succeeded(run("clift " SMALL "--overwrite -o %s", folder)).err,
                    "profile_scores.h5 was in the folder before");
    assert_string_equal(succeeded(run_in(folder, "cat profile_scores.h5 notes.txt")).out, "a\nb\n");
    assert_refused(
        run("clift predict --overwrite" NO_BIAS GENOME "-r %s/regions.bed -o %s", folder, folder),
        "is an input", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_loses_nothing),
        cmocka_unit_test(two_runs_cannot_write_the_same_part),
        cmocka_unit_test(a_full_disk_loses_nothing),
        cmocka_unit_test(a_full_disk_keeps_every_block_that_fitted),
        cmocka_unit_test(torn_or_damaged_rows_are_done_again),
        cmocka_unit_test(other_work_is_refused_unless_overwritten),
        cmocka_unit_test(other_controls_are_other_work),
        cmocka_unit_test(finished_work_is_not_done_again_unless_files_are_gone),
        cmocka_unit_test(a_failed_track_loses_nothing_even_with_overwrite),
        cmocka_unit_test(what_is_left_of_an_earlier_run_is_pointed_out),
        cmocka_unit_test(a_strangers_files_are_not_replaced_unasked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
