/* Where a session's plans run, if not in its own process. The coordinator implements this. */
#pragma once
#include "exec/spill/spool.h"
#include "plan/plan.h"

typedef struct tc_engine tc_engine;

/* First member of the concrete engine. Used by one statement at a time. */
struct tc_engine {
    /* Caller owns *out, a sealed spool with the whole result. TC_RETRY_TYPES passes through. */
    tc_status (*run)(tc_engine *engine, tc_context *context, const tc_plan *plan, tc_spool **out,
                     tc_error *err);
    /* Appends the stages as lines. With `analyze`, this follows a successful `run` of the same
     * plan, and adds what each stage and worker did in it. */
    tc_status (*explain)(tc_engine *engine, tc_context *context, const tc_plan *plan, bool analyze,
                         tc_buffer *out, tc_error *err);
    /* A table that the workers hold as shards; *out is NULL if there is none of that name.
     * Caller owns *out. */
    tc_status (*open_table)(tc_engine *engine, tc_context *context, const char *name,
                            tc_table **out, tc_error *err);
    const char *const *table_names;
    size_t table_count;
    bool is_remote; /* its workers may not see this process's temporary files */
};
