#include "api/home.h"

#include <stdlib.h>
#include <string.h>

static void destroy(tc_shared *shared)
{
    tc_home *home = (tc_home *)shared;
    tc_memory_destroy(home->memory);
    tc_memory_destroy(home->handed_out);
    free(home);
}

tc_status tc_home_create(size_t memory_limit, const char *spill_dir, tc_home **out, tc_error *err)
{
    const size_t path_bytes = spill_dir ? strlen(spill_dir) + 1 : 0;
    tc_home *home = *out = calloc(1, sizeof *home + path_bytes);
    if (!home)
        return tc_fail(err, TC_ERR_MEMORY, "the system is out of memory");
    home->shared = (tc_shared){1, destroy};
    if (spill_dir)
        home->fs.spill_dir = memcpy(home->spill_dir, spill_dir, path_bytes);
    if (tc_memory_create(NULL, memory_limit, &home->memory, err) == TC_OK &&
        tc_memory_create(NULL, SIZE_MAX, &home->handed_out, err) == TC_OK)
        return TC_OK;
    destroy(&home->shared);
    *out = NULL;
    return TC_ERR_MEMORY;
}
