/* How much of the machine this process may use. */
#pragma once
#include <stdint.h>

/* The most threads that a user may ask for. */
#define TC_MAX_THREADS 1024

/* The least of the physical memory and the limits of the process's cgroups, in bytes. */
uint64_t tc_machine_memory(void);
unsigned tc_machine_cores(void);
