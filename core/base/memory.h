/* Memory budgets. Every allocation that grows with the input comes from one. Thread-safe. */
#pragma once
#include "base/error.h"

typedef struct tc_memory tc_memory;

/* A process has one root budget and each query a child of it; a charge counts against both.
 * `limit` 0 means the parent's, or for a root half of the machine's or the cgroup's memory.
 * The parent must outlive the child. */
TC_MUST_CHECK tc_status tc_memory_create(tc_memory *parent, size_t limit, tc_memory **out,
                                         tc_error *err);
/* Everything must have been freed. Accepts NULL. */
void tc_memory_destroy(tc_memory *memory);

size_t tc_memory_limit(const tc_memory *memory);
size_t tc_memory_used(const tc_memory *memory);

/* Whether `bytes` more may be kept by something that could spill instead. Such holders stop at
 * half the limit, which leaves the other half as working space. */
bool tc_memory_can_hold(const tc_memory *memory, size_t bytes);

/* For tests: the allocation that follows `allocations` more is refused, once. Negative disarms.
 * Returns whether an earlier arming was still pending. */
bool tc_memory_fail_after(tc_memory *memory, int64_t allocations);

/* Room for `count` items, aligned to 16 bytes and followed by TC_PADDING readable bytes. Never
 * NULL on success, even for no items; on failure NULL, with TC_ERR_MEMORY in *err. */
#define TC_PADDING 64
TC_MUST_CHECK void *tc_alloc(tc_memory *memory, size_t count, size_t size, tc_error *err);
TC_MUST_CHECK void *tc_alloc_zeroed(tc_memory *memory, size_t count, size_t size, tc_error *err);
/* Accepts NULL. */
void tc_free(void *block);

/* Makes the array at *items (the address of a pointer, at first NULL) hold `needed` items,
 * keeping its contents and at least doubling when it grows. A failure changes nothing. */
TC_MUST_CHECK tc_status tc_grow(tc_memory *memory, void *items, size_t *capacity, size_t needed,
                                size_t size, tc_error *err);

/* Accounts for memory that a library allocates on our behalf. */
TC_MUST_CHECK tc_status tc_memory_charge(tc_memory *memory, size_t bytes, tc_error *err);
void tc_memory_refund(tc_memory *memory, size_t bytes);
