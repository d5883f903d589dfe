/* CPU quotas and memory limits, as Docker, systemd and Slurm set them, in either version of
 * cgroups. */
#ifndef CLIFT_BASE_CGROUPS_H
#define CLIFT_BASE_CGROUPS_H

/** The tightest quota of a process's cgroups and their ancestors, in cores, rounded up. A quota
 *  that cannot be read is left out, since it changes no result.
 *  @param process its folder, such as /proc/self.
 *  @return LONG_MAX if there is none. */
long clift_cpu_quota(const char *process);

/** The least memory that the same cgroups leave, counting their cached files as free. */
long clift_cgroup_free_bytes(const char *process);

/** The number after `key` on a line of a kernel's file, such as /proc/meminfo; or else 0. */
long clift_read_statistic(const char *folder, const char *name, const char *key);

#endif
