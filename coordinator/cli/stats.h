/* The line of --stats. It is the last on standard error, so it is kept until after any error. */
#pragma once
#include "coordinator/cluster.h"

/* `cluster` may be NULL. */
void tc_stats_keep(const tc_counters *counters, const tc_cluster *cluster);
/* Prints and frees what was kept, if anything. */
void tc_stats_print(void);
