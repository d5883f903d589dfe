/* Thread counts, and CPU quotas and memory limits in mock trees. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/cgroups.h"
#include "base/cores.h"
#include "base/paths.h"
#include "support/testing.h"

static void put(const char *folder, const char *name, const char *content)
{
    clift_path path = clift_path_of("%s", scratch_path(folder));
    clift_error err;
    assert_ok(clift_make_folders(path.text, &(size_t){0}, &err), &err);
    write_scratch_text(text("%s/%s", folder, name), content);
}

static void put_version1(const char *folder, long quota)
{
    put(folder, "cpu.cfs_quota_us", text("%ld\n", quota));
    put(folder, "cpu.cfs_period_us", "100000\n");
}

/* A line of mountinfo. `kind` is its type, source and options. */
static const char *mounted(const char *root, const char *folder, const char *kind)
{
    return text("37 36 0:33 %s %s rw,relatime shared:9 - %s\n", root, scratch_path(folder), kind);
}

static long quota(const char *cgroups, const char *mounts)
{
    put("process", "cgroup", cgroups);
    put("process", "mountinfo", text("25 1 8:1 / / rw - ext4 /dev/sda1 rw\n%s", mounts));
    return clift_cpu_quota(scratch_path("process"));
}

static void version2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    const char *mounts = mounted("/", "v2", "cgroup2 cgroup2 rw,nsdelegate");
    put("v2/user.slice", "cpu.max", "250000 100000\n");
    put("v2/user.slice/job", "cpu.max", "400000 50000\n");
    put("v2/user.slice/job/step", "cpu.max", "max 100000\n");
    put("v2/user.slice/small:1", "cpu.max", "5000 100000\n");
    put("v2/free", "cpu.max", "max 100000\n");
    assert_int_equal(quota("0::/user.slice/job/step/task\n", mounts), 3);
    assert_int_equal(quota("0::/user.slice/small:1\n", mounts), 1);
    assert_int_equal(quota("0::/free\n", mounts), LONG_MAX);

    put("v2", "cpu.max", "600000 100000\n"); /* as in a cgroup namespace */
    assert_int_equal(quota("0::/\n", mounts), 6);
}

static void version1_finds_the_cpu_controller(void **state)
{
    (void)state;
    const char *mounts = text("%s%s%s", mounted("/", "cpuset", "cgroup cgroup rw,cpuset"),
                              mounted("/", "cpu,cpuacct", "cgroup cgroup rw,cpu,cpuacct"),
                              mounted("/", "unified", "cgroup2 cgroup2 rw"));
    put_version1("cpu,cpuacct", -1);
    put_version1("cpu,cpuacct/slurm/job_7", 400000);
    put_version1("cpu,cpuacct/slurm/job_7/step_0", -1);
    put_version1("cpu,cpuacct/other", 100000);
    put_version1("cpuset/slurm", 100000);
    assert_int_equal(quota("3:cpuset:/other\n2:cpu,cpuacct:/slurm/job_7/step_0\n0::/\n", mounts),
                     4);
    assert_int_equal(quota("2:cpu,cpuacct:/slurm\n", mounts), LONG_MAX);
}

static void a_container_mounts_its_own_cgroup(void **state)
{
    (void)state;
    const char *mounts = mounted("/docker/a\\134x2db", "my\\040cpu", "cgroup cgroup ro,cpu");
    put_version1("my cpu", 500000);
    put_version1("my cpu/inner", 200000);
    assert_int_equal(quota("4:cpu:/docker/a\\x2db\n", mounts), 5);
    assert_int_equal(quota("4:cpu:/docker/a\\x2db/inner\n", mounts), 2);
    assert_int_equal(quota("4:cpu:/docker/a\\x2dbc\n", mounts), LONG_MAX);
}

static void cached_files_count_as_free_memory(void **state)
{
    (void)state;
    const char *mounts = text("%s%s", mounted("/", "m1", "cgroup cgroup rw,memory"),
                              mounted("/", "m2", "cgroup2 cgroup2 rw"));
    put("m1/job", "memory.limit_in_bytes", "9000\n");
    put("m1/job", "memory.usage_in_bytes", "8000\n");
    put("m1/job", "memory.stat", "active_file 1\ntotal_inactive_file 500\ntotal_active_file 30\n");
    put("m2/job", "memory.max", "5000\n");
    put("m2/job", "memory.current", "4000\n");
    put("m2/job", "memory.stat", "anon 3300\ninactive_file 600\nactive_file 100\n");
    put("m2/job/step", "memory.max", "max\n");
    put("process", "mountinfo", mounts);

    put("process", "cgroup", "0::/job/step\n");
    assert_int_equal(clift_cgroup_free_bytes(scratch_path("process")), 1700);
    put("process", "cgroup", "5:memory:/job\n0::/\n");
    assert_int_equal(clift_cgroup_free_bytes(scratch_path("process")), 1530);
    put("process", "cgroup", "5:memory:/\n0::/\n");
    assert_int_equal(clift_cgroup_free_bytes(scratch_path("process")), LONG_MAX);
}

static void nonsense_is_no_quota(void **state)
{
    (void)state;
    put("odd", "cpu.max", "100000 0\n");
    assert_int_equal(quota("0::/\n", mounted("/", "odd", "cgroup2 none rw")), LONG_MAX);
    assert_int_equal(quota("\n0\n0:\n0::\n", " - \n1 2 3 / /x - cgroup2\n"), LONG_MAX);
    assert_int_equal(clift_cpu_quota(scratch_path("absent")), LONG_MAX);
}

static void threads_stay_within_the_cores(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    unsetenv(CLIFT_OVERSUBSCRIBE_VARIABLE);
    assert_int_equal(clift_thread_count(1), 1);
    assert_int_equal(clift_thread_count(1 << 20), clift_thread_count(0));

    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(clift_thread_count(256), 1);
    setenv(CLIFT_OVERSUBSCRIBE_VARIABLE, "1", 1);
    assert_int_equal(clift_thread_count(256), 256);
    assert_int_equal(clift_thread_count(0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version2_takes_the_tightest_ancestor),
        cmocka_unit_test(version1_finds_the_cpu_controller),
        cmocka_unit_test(a_container_mounts_its_own_cgroup),
        cmocka_unit_test(cached_files_count_as_free_memory),
        cmocka_unit_test(nonsense_is_no_quota),
        cmocka_unit_test(threads_stay_within_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
