#include "base/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* UINT64_MAX for a missing file, and for "max". */
static uint64_t read_limit(const char *path)
{
    char line[32] = "", *end;
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    const bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    const uint64_t limit = strtoull(line, &end, 10);
    return has_line && end != line ? limit : UINT64_MAX;
}

/* A group is bound by its ancestors' limits too. Shortens `group`. */
static uint64_t least_limit(const char *mount, char *group, const char *file)
{
    uint64_t least = UINT64_MAX;
    for (;;) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s/%s", mount, group, file);
        const uint64_t limit = read_limit(path);
        least = TC_MIN(least, limit);
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

uint64_t tc_machine_memory(void)
{
    uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *version_1 = strstr(line, ":memory:");
        uint64_t limit = UINT64_MAX;
        if (strncmp(line, "0::", 3) == 0)
            limit = least_limit("/sys/fs/cgroup", line + 3, "memory.max");
        else if (version_1)
            limit = least_limit("/sys/fs/cgroup/memory", version_1 + 8, "memory.limit_in_bytes");
        least = TC_MIN(least, limit);
    }
    fclose(groups);
    return least;
}

unsigned tc_machine_cores(void)
{
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&usable);
}
