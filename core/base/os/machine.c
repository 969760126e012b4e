#include "base/os/machine.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/cgroup.h"

uint64_t tc_machine_memory(void)
{
    const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t limit = tc_cgroup_memory();
    return TC_MIN(physical, limit);
}

/* Read once, since a server asks for each session. */
static uint64_t quota;

static void read_quota(void)
{
    quota = tc_cgroup_cores();
}

unsigned tc_machine_cores(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    cpu_set_t usable;
    const long cores = sched_getaffinity(0, sizeof usable, &usable) == 0
                           ? CPU_COUNT(&usable)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)TC_MIN((uint64_t)cores, quota);
}
