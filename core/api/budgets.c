#include "api/budgets.h"

#include <stdlib.h>
#include <string.h>

static void destroy(tc_refcount *refcount)
{
    tc_api_budgets *budgets = (tc_api_budgets *)refcount;
    tc_memory_destroy(budgets->memory);
    tc_memory_destroy(budgets->handed_out);
    free(budgets);
}

tc_status tc_api_budgets_create(size_t memory_limit, const char *spill_dir, tc_api_budgets **out,
                                tc_error *err)
{
    const size_t path_bytes = spill_dir ? strlen(spill_dir) + 1 : 0;
    tc_api_budgets *budgets = *out = calloc(1, sizeof *budgets + path_bytes);
    if (!budgets)
        return tc_fail(err, TC_ERR_MEMORY, "the system is out of memory");
    budgets->refcount = (tc_refcount){1, destroy};
    if (spill_dir)
        budgets->fs.spill_dir = memcpy(budgets->spill_dir, spill_dir, path_bytes);
    if (tc_memory_create(NULL, memory_limit, &budgets->memory, err) == TC_OK &&
        tc_memory_create(NULL, SIZE_MAX, &budgets->handed_out, err) == TC_OK)
        return TC_OK;
    destroy(&budgets->refcount);
    *out = NULL;
    return TC_ERR_MEMORY;
}
