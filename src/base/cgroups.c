#include "base/cgroups.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "base/util.h"

typedef struct {
    const char *root; /* the cgroup that is mounted */
    const char *folder;
    const char *type, *options;
} mount;

/* Something that cgroups limit. */
typedef struct {
    const char *controller;
    long (*limit_in)(const char *folder, bool version2); /* LONG_MAX if there is none */
} resource;

/* The number that is word 0 or 1 of a file, or else 0. */
static long read_number(const char *folder, const char *name, int word)
{
    FILE *file = clift_open_in(folder, name, "re");
    long number;
    if (!file)
        return 0;
    if (fscanf(file, word ? "%*s %ld" : "%ld", &number) != 1)
        number = 0;
    fclose(file);
    return number;
}

/* Without a quota, version 2 says "max" and version 1 says -1. */
static long quota_in(const char *folder, bool version2)
{
    const long quota = read_number(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    const long period = read_number(folder, version2 ? "cpu.max" : "cpu.cfs_period_us", version2);
    return quota > 0 && period > 0 ? CLIFT_CEIL_DIV(quota, period) : LONG_MAX;
}

long clift_read_statistic(const char *folder, const char *name, const char *key)
{
    FILE *file = clift_open_in(folder, name, "re");
    char *line = NULL;
    long number = 0;

    for (size_t size = 0; file && getline(&line, &size, file) > 0;)
        if (clift_has_prefix(line, key))
            number = strtol(line + strlen(key), NULL, 10);
    free(line);
    if (file)
        fclose(file);
    return number;
}

static long free_bytes_in(const char *folder, bool version2)
{
    const long limit = read_number(folder, version2 ? "memory.max" : "memory.limit_in_bytes", 0);
    if (limit <= 0)
        return LONG_MAX;
    const long used =
        read_number(folder, version2 ? "memory.current" : "memory.usage_in_bytes", 0) -
        clift_read_statistic(folder, "memory.stat",
                             version2 ? "active_file " : "total_active_file ") -
        clift_read_statistic(folder, "memory.stat",
                             version2 ? "inactive_file " : "total_inactive_file ");
    return CLIFT_MAX(limit - CLIFT_MAX(used, 0), 0);
}

/* A container mounts only its own part of the tree, and cannot see the ancestors of that. */
static long limit_under(resource r, const mount *m, const char *cgroup, bool version2)
{
    const size_t hidden = strcmp(m->root, "/") == 0 ? 0 : strlen(m->root);
    if (!clift_has_prefix(cgroup, m->root) || (cgroup[hidden] && cgroup[hidden] != '/'))
        return LONG_MAX;

    clift_path path = clift_path_of("%s%s", m->folder, cgroup + hidden);
    long least = r.limit_in(path.text, version2);
    for (char *slash; (slash = strrchr(path.text + strlen(m->folder), '/'));) {
        *slash = '\0';
        const long parents = r.limit_in(path.text, version2);
        least = CLIFT_MIN(least, parents);
    }
    return least;
}

/* mountinfo writes a space or a backslash as a backslash and three octal digits. */
static char *unescape(char *path)
{
    for (char *at = path; (at = strchr(at, '\\')) && strlen(at) > 3; at++) {
        *at = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

/* A line is "ID PARENT DEVICE ROOT FOLDER ... - TYPE SOURCE OPTIONS". */
static bool parse_mount(char *line, mount *m)
{
    enum { ROOT = 3, FOLDER, FIELDS };
    char *fields[FIELDS], *rest = strstr(line, " - ");
    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" - ");
    for (int i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    *m = (mount){unescape(fields[ROOT]), unescape(fields[FOLDER]), .type = strsep(&rest, " ")};
    strsep(&rest, " ");
    return (m->options = strsep(&rest, "\n")) != NULL;
}

static bool lists(const char *controllers, resource r)
{
    return strstr(clift_named(",%s,", controllers).text, clift_named(",%s,", r.controller).text) !=
           NULL;
}

static long limit_of(resource r, const char *process, const char *cgroup, bool version2)
{
    FILE *mounts = clift_open_in(process, "mountinfo", "re");
    char *line = NULL;
    long least = LONG_MAX;
    mount m;

    for (size_t size = 0; mounts && getline(&line, &size, mounts) > 0;)
        if (parse_mount(line, &m) && strcmp(m.type, version2 ? "cgroup2" : "cgroup") == 0 &&
            (version2 || lists(m.options, r))) {
            const long found = limit_under(r, &m, cgroup, version2);
            least = CLIFT_MIN(least, found);
        }
    free(line);
    if (mounts)
        fclose(mounts);
    return least;
}

/* A line is "ID:CONTROLLERS:CGROUP". That of version 2 names no controllers. */
static long tightest_limit(resource r, const char *process)
{
    FILE *cgroups = clift_open_in(process, "cgroup", "re");
    char *line = NULL;
    long least = LONG_MAX;

    for (size_t size = 0; cgroups && getline(&line, &size, cgroups) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *cgroup = strsep(&rest, "\n");
        if (cgroup && (!*controllers || lists(controllers, r))) {
            const long found = limit_of(r, process, cgroup, !*controllers);
            least = CLIFT_MIN(least, found);
        }
    }
    free(line);
    if (cgroups)
        fclose(cgroups);
    return least;
}

long clift_cpu_quota(const char *process)
{
    return tightest_limit((resource){"cpu", quota_in}, process);
}

long clift_cgroup_free_bytes(const char *process)
{
    return tightest_limit((resource){"memory", free_bytes_in}, process);
}
