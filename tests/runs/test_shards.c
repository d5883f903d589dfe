/* Shards, merged, are one run; and so are any threads and any order of rows. */
#include <string.h>

#include "runs/runs.h"

#define PREDICT "predict --device cpu" NO_BIAS PEAKS

static void shards_equal_one_run(void **state)
{
    (void)state;
    static const char *const jobs[] = {
        "shap --shuffles 3 --stderr --bigwig -m models/bpnet.h5" PEAKS CONTROLS,
        "predict --rc-average --bigwig -m models/bpnet.h5" PEAKS CONTROLS,
        ("eval -m simclr/ckpt-tf1-pretrain -i simclr/images --train simclr/images -k 3 "
         "--temperature 0.5 --eval-batch-size 5"),
    };
    for (size_t i = 0; i < CLIFT_COUNT(jobs); i++) {
        const char *whole = run_to_folder(fixture_path("."), jobs[i]);
        /* Side by side, as in an array; with 9, some shards have no rows. */
        for (int shards = 2; shards <= 9; shards += 7) {
            const char *folder = new_folder();
            succeeded(run("seq 0 %d | xargs -P 0 -I{} \"$CLIFT\" %s --device cpu --threads 1 "
                          "--overwrite --shard {}/%d -o %s",
                          shards - 1, jobs[i], shards, folder));
            succeeded(run_in(folder, "clift merge . && clift merge ."));
            assert_same_results(folder, whole);
        }
    }
}

static void missing_shards_are_named(void **state)
{
    (void)state;
    const char *folder = run_to_folder(fixture_path("."), PREDICT "--shard 1/5");
    assert_refused(run("clift merge %s", folder), "shards 0,2-4 of 5 are missing", NULL);
    assert_refused(run("clift tracks %s", folder), "unfinished", NULL);
    assert_refused(run("clift " PREDICT "--shard 0/4 -o %s", folder), "number of shards", NULL);
    succeeded(run("for i in 0 2 4; do clift " PREDICT "--shard $i/5 -o %s || exit; done", folder));
    assert_refused(run("clift merge %s", folder), "shard 3 of 5 is missing", NULL);

    succeeded(run("clift " PREDICT "-o %s", folder));
    assert_same_results(folder, run_to_folder(fixture_path("."), PREDICT));
}

static void merge_needs_work(void **state)
{
    (void)state;
    const char *folder = new_folder();
    assert_refused(run("clift merge %s", folder), "No such file", folder);
    assert_refused(run("mkdir %s; clift merge %s", folder, folder),
                   "neither saved work nor results", NULL);
    assert_string_equal(succeeded(run("ls -A %s", folder)).out, "");

    folder = run_to_folder(fixture_path("."), PREDICT "--shard 0/1");
    succeeded(run("sed -i 's/\"format_version\": 1/\"format_version\": 2/' %s/*/job.json", folder));
    assert_refused(run("clift merge %s", folder), "later version", NULL);
}

static command_result run_in_array(const char *task, int first, int last, int count)
{
    return run("export SLURM_ARRAY_TASK_ID=%s SLURM_ARRAY_TASK_MIN=%d SLURM_ARRAY_TASK_MAX=%d "
               "SLURM_ARRAY_TASK_COUNT=%d; clift " PREDICT "--shard slurm -o %s",
               task, first, last, count, new_folder());
}

static void a_job_array_gives_the_shard(void **state)
{
    (void)state;
    assert_contains(succeeded(run_in_array("2", 0, 2, 3)).err, "shard 2 of 3 is done");
    assert_contains(succeeded(run_in_array("1", 1, 3, 3)).err, "shard 0 of 3 is done");
    assert_contains(run_in_array("4", 0, 4, 3).err, "a whole array");
    assert_contains(run_in_array("3", 3, 5, 3).err, "a whole array");
    assert_int_equal(run_in_array("x", 0, 2, 3).status, 2);

    static const char *const wrong[] = {"slurm",          "3/3", "1", "1/0", "-1/2", "0/2x",
                                        "0/2 --shard 1/2"};
    for (size_t i = 0; i < CLIFT_COUNT(wrong); i++)
        assert_int_equal(run("unset SLURM_ARRAY_TASK_ID; clift " PREDICT "-o %s --shard %s",
                             new_folder(), wrong[i])
                             .status,
                         2);
}

static void a_rows_result_does_not_depend_on_its_place(void **state)
{
    (void)state;
    enum { ROWS = 9 };
    const char *bed = many_regions(ROWS), *job = "shap --shuffles 4 --dtype float32" NO_BIAS GENOME;
    succeeded(run("tac %s >%s.reversed", bed, bed));
    const char *folders[] = {
        run_to_folder(fixture_path("."), text("%s --threads 1 -r %s", job, bed)),
        run_to_folder(fixture_path("."), text("%s --threads 3 -r %s.reversed", job, bed))};
    const h5_array a = h5_floats(text("%s/profile_scores.h5", folders[0]), "hyp_scores");
    const h5_array b = h5_floats(text("%s/profile_scores.h5", folders[1]), "hyp_scores");

    assert_int_equal(a.dims[0], ROWS);
    for (size_t row = 0; row < ROWS; row++)
        assert_memory_equal(a.floats + row * a.row_count, b.floats + (ROWS - 1 - row) * a.row_count,
                            a.row_count * sizeof(float));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_equal_one_run),
        cmocka_unit_test(missing_shards_are_named),
        cmocka_unit_test(merge_needs_work),
        cmocka_unit_test(a_job_array_gives_the_shard),
        cmocka_unit_test(a_rows_result_does_not_depend_on_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
