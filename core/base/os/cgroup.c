/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo tells
 * where that hierarchy can be read. A container often has only its own subtree mounted, so the
 * mount's root is taken off the group's name. */
#include "base/os/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define NO_LIMIT UINT64_MAX

typedef uint64_t (*limit_reader)(const char *folder, int version);

/* The number in the given column of the first line that begins with `label`. A missing file,
 * "max" and -1 are no limit. */
static uint64_t read_number(const char *folder, const char *name, const char *label, int column)
{
    char path[2 * PATH_MAX + 64], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NO_LIMIT;
    char *at = NULL;
    while (!at && fgets(line, sizeof line, file))
        at = strncmp(line, label, strlen(label)) == 0 ? line : NULL;
    fclose(file);
    while (at && column-- > 0)
        strsep(&at, " ");
    return at && *at >= '1' && *at <= '9' ? strtoull(at, NULL, 10) : NO_LIMIT;
}

/* Above memory.high the kernel all but stops a process. The hierarchical limit of version 1 covers
 * the ancestors that a container cannot see. */
static uint64_t read_memory(const char *folder, int version)
{
    const uint64_t own =
        read_number(folder, version == 2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
    const uint64_t other =
        version == 2 ? read_number(folder, "memory.high", "", 0)
                     : read_number(folder, "memory.stat", "hierarchical_memory_limit ", 1);
    return TC_MIN(own, other);
}

static uint64_t read_cores(const char *folder, int version)
{
    const uint64_t quota =
        read_number(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    if (quota == NO_LIMIT)
        return NO_LIMIT;
    const uint64_t period = version == 2 ? read_number(folder, "cpu.max", "", 1)
                                         : read_number(folder, "cpu.cfs_period_us", "", 0);
    return period == NO_LIMIT ? NO_LIMIT : (quota - 1) / period + 1;
}

static bool lists(const char *list, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ',') && strchr(",\n", at[length]))
            return true;
    return false;
}

/* The group of this process under each version, or "". */
typedef struct {
    char names[2][PATH_MAX];
} membership;

static void find_groups(const char *controller, membership *out)
{
    out->names[0][0] = out->names[1][0] = '\0';
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists(controllers, controller)))
            snprintf(out->names[*controllers ? 0 : 1], PATH_MAX, "%s", group);
    }
    fclose(file);
}

static uint64_t least_up_to(const char *mount, const char *group, int version, limit_reader reader)
{
    char folder[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, strcmp(group, "/") == 0 ? "" : group);
    for (uint64_t least = NO_LIMIT;;) {
        const uint64_t limit = reader(folder, version);
        least = TC_MIN(least, limit);
        char *slash = strrchr(folder + strlen(mount), '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

/* A line is "ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE CONTROLLERS". */
static uint64_t limit_of_mount(char *line, const char *controller, const membership *groups,
                               limit_reader reader)
{
    const char *type = strstr(line, " - cgroup");
    if (!type)
        return NO_LIMIT;
    const int version = strncmp(type, " - cgroup2 ", 11) == 0 ? 2 : 1;
    const char *group = groups->names[version - 1];
    if (!*group || (version == 1 && !lists(strrchr(type, ' ') + 1, controller)))
        return NO_LIMIT;
    for (int i = 0; i < 3; i++)
        strsep(&line, " ");
    const char *root = strsep(&line, " "), *mount = strsep(&line, " ");
    if (!root || !mount)
        return NO_LIMIT;
    const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    const bool is_inside = strncmp(group, root, length) == 0 && strchr("/", group[length]);
    /* A root that does not match is still the container's own group, seen from another cgroup
     * namespace or written with escapes. */
    return least_up_to(mount, is_inside ? group + length : "", version, reader);
}

static uint64_t least_limit(const char *controller, limit_reader reader)
{
    membership groups;
    find_groups(controller, &groups);
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    uint64_t least = NO_LIMIT;
    if (!mounts)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
        const uint64_t limit = limit_of_mount(line, controller, &groups, reader);
        least = TC_MIN(least, limit);
    }
    fclose(mounts);
    return least;
}

uint64_t tc_cgroup_memory(void)
{
    return least_limit("memory", read_memory);
}

uint64_t tc_cgroup_cores(void)
{
    return least_limit("cpu", read_cores);
}
