/* Reference counts for immutable objects that threads share. A count starts at 1. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_uint tc_references;

/* The count is the one part of a shared object that changes, so these take it as const. */
static inline void tc_reference_add(const tc_references *count)
{
    atomic_fetch_add_explicit((tc_references *)count, 1, memory_order_relaxed);
}

/* Whether that was the last one. */
static inline bool tc_reference_drop(const tc_references *count)
{
    return atomic_fetch_sub_explicit((tc_references *)count, 1, memory_order_acq_rel) == 1;
}
