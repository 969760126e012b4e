/* The limits that control groups, of version 1 or 2, put on this process. A group is bound by its
 * ancestors' limits too. Each function gives UINT64_MAX if there is none. */
#pragma once
#include <stdint.h>

/* In bytes. */
uint64_t tc_cgroup_memory(void);
/* The CPU quota, in cores, rounded up. */
uint64_t tc_cgroup_cores(void);
