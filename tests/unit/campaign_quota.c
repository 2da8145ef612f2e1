#include <math.h>

#include "campaign/quota.h"
#include "scratch_folder.h"

#define CGROUP "sys/fs/cgroup/"

static void no_cgroups_mean_no_quota(void **state)
{
    (void)state;
    assert_true(isinf(quota_cores(".")));
}

static void v2_takes_the_strictest_ancestor(void **state)
{
    (void)state;
    scratch_folder_write("proc/self/cgroup", "0::/jobs/one:two\n");
    scratch_folder_write(CGROUP "jobs/one:two/cpu.max", "max 100000\n");
    assert_true(isinf(quota_cores(".")));
    scratch_folder_write(CGROUP "jobs/one:two/cpu.max", "400000 100000\n");
    assert_true(quota_cores(".") == 4);
    scratch_folder_write(CGROUP "jobs/cpu.max", "75000 50000\n");
    scratch_folder_write(CGROUP "other/cpu.max", "1000 100000\n");
    assert_true(quota_cores(".") == 1.5);
}

static void v2_in_a_cgroup_namespace(void **state)
{
    (void)state;
    scratch_folder_write("proc/self/cgroup", "0::/\n");
    scratch_folder_write(CGROUP "cpu.max", "200000 100000\n");
    assert_true(quota_cores(".") == 2);
}

static void v1_follows_the_cpu_controller_alone(void **state)
{
    (void)state;
    scratch_folder_write("proc/self/cgroup", "5:cpuset:/small\n4:cpu,cpuacct:/job\n0::/\n");
    scratch_folder_write(CGROUP "cpu/small/cpu.cfs_quota_us", "100000\n");
    scratch_folder_write(CGROUP "cpu/small/cpu.cfs_period_us", "100000\n");
    scratch_folder_write(CGROUP "cpu/job/cpu.cfs_quota_us", "-1\n");
    scratch_folder_write(CGROUP "cpu/job/cpu.cfs_period_us", "100000\n");
    assert_true(isinf(quota_cores(".")));
    scratch_folder_write(CGROUP "cpu/job/cpu.cfs_quota_us", "300000\n");
    assert_true(quota_cores(".") == 3);
}

static void v1_in_a_container_that_sees_only_its_own_group(void **state)
{
    (void)state;
    scratch_folder_write("proc/self/cgroup", "4:cpuacct,cpu:/docker/0123abcd\n");
    scratch_folder_write(CGROUP "cpu/cpu.cfs_quota_us", "50000\n");
    scratch_folder_write(CGROUP "cpu/cpu.cfs_period_us", "100000\n");
    assert_true(quota_cores(".") == 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(no_cgroups_mean_no_quota),
        IN_SCRATCH_FOLDER(v2_takes_the_strictest_ancestor),
        IN_SCRATCH_FOLDER(v2_in_a_cgroup_namespace),
        IN_SCRATCH_FOLDER(v1_follows_the_cpu_controller_alone),
        IN_SCRATCH_FOLDER(v1_in_a_container_that_sees_only_its_own_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
