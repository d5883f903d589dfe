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

/* A container mounts only its own part of the tree, and cannot see the ancestors of that. */
static long quota_under(const mount *m, const char *cgroup, bool version2)
{
    const size_t hidden = strcmp(m->root, "/") == 0 ? 0 : strlen(m->root);
    if (!clift_has_prefix(cgroup, m->root) || (cgroup[hidden] && cgroup[hidden] != '/'))
        return LONG_MAX;

    clift_path path = clift_path_of("%s%s", m->folder, cgroup + hidden);
    long cores = quota_in(path.text, version2);
    for (char *slash; (slash = strrchr(path.text + strlen(m->folder), '/'));) {
        *slash = '\0';
        const long parents = quota_in(path.text, version2);
        cores = CLIFT_MIN(cores, parents);
    }
    return cores;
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

static bool lists_cpu(const char *controllers)
{
    return strstr(clift_named(",%s,", controllers).text, ",cpu,") != NULL;
}

static long quota_of(const char *process, const char *cgroup, bool version2)
{
    FILE *mounts = clift_open_in(process, "mountinfo", "re");
    char *line = NULL;
    long cores = LONG_MAX;
    mount m;

    for (size_t size = 0; mounts && getline(&line, &size, mounts) > 0;)
        if (parse_mount(line, &m) && strcmp(m.type, version2 ? "cgroup2" : "cgroup") == 0 &&
            (version2 || lists_cpu(m.options))) {
            const long found = quota_under(&m, cgroup, version2);
            cores = CLIFT_MIN(cores, found);
        }
    free(line);
    if (mounts)
        fclose(mounts);
    return cores;
}

/* A line is "ID:CONTROLLERS:CGROUP". That of version 2 names no controllers. */
long clift_cpu_quota(const char *process)
{
    FILE *cgroups = clift_open_in(process, "cgroup", "re");
    char *line = NULL;
    long cores = LONG_MAX;

    for (size_t size = 0; cgroups && getline(&line, &size, cgroups) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *cgroup = strsep(&rest, "\n");
        if (cgroup && (!*controllers || lists_cpu(controllers))) {
            const long found = quota_of(process, cgroup, !*controllers);
            cores = CLIFT_MIN(cores, found);
        }
    }
    free(line);
    if (cgroups)
        fclose(cgroups);
    return cores;
}
