#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "base/os/machine.h"

#define MEMORY_PER_THREAD ((size_t)8 << 20)
#define LARGEST_WORK_BUFFER ((size_t)32 << 20)

tc_status tc_context_check(const tc_context *context, tc_error *err)
{
    if (context->cancelled && atomic_load(context->cancelled))
        return tc_fail(err, TC_ERR_CANCELLED, "the query was cancelled");
    if (context->deadline != 0 && tc_clock_steady() >= context->deadline) {
        tc_error_set(err, TC_ERR_CANCELLED, "the query ran past its timeout");
        tc_error_hint(err, "raise --timeout, or narrow the query");
        return TC_ERR_CANCELLED;
    }
    return TC_OK;
}

void tc_context_notice(const tc_context *context, const char *format, ...)
{
    if (!context->listener.say)
        return;
    tc_error harmless;
    char line[sizeof harmless.message + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tc_error_set(&harmless, TC_OK, "%s", line);
    context->listener.say(context->listener.self, harmless.message);
}

tc_context tc_context_apart(const tc_context *context)
{
    return (tc_context){.memory = context->memory,
                        .fs = context->fs,
                        .threads = context->threads,
                        .zone = context->zone,
                        .now = context->now,
                        .transaction_start = context->transaction_start,
                        .deadline = context->deadline,
                        .cancelled = context->cancelled};
}

size_t tc_context_work_bytes(const tc_context *context)
{
    const size_t share = tc_memory_limit(context->memory) / 16 / TC_MAX(context->threads, 1);
    return TC_MIN(share, LARGEST_WORK_BUFFER);
}

unsigned tc_threads_for(const tc_memory *memory, unsigned wanted)
{
    const size_t affordable = TC_MAX(tc_memory_limit(memory) / MEMORY_PER_THREAD, 1);
    const size_t threads = wanted > 0 ? wanted : tc_machine_cores();
    return (unsigned)TC_MIN(threads, affordable);
}
