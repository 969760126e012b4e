/* The memory budgets of a tercet_db. They are reference-counted, because results may outlive the
 * database. */
#pragma once
#include "api/refcount.h"
#include "base/os/file.h"

typedef struct {
    tc_refcount refcount;
    tc_memory *memory;
    /* For the arrays that are made for the host. The host decides how many it keeps, so this has no
     * limit. */
    tc_memory *handed_out;
    tc_fs fs;
    char spill_dir[];
} tc_api_budgets;

/* Caller holds *out. `spill_dir` may be NULL. */
TC_MUST_CHECK tc_status tc_api_budgets_create(size_t memory_limit, const char *spill_dir,
                                              tc_api_budgets **out, tc_error *err);
