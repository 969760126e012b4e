/* A running worker: the sockets and threads around its dispatcher. */
#pragma once
#include "base/context.h"
#include "plan/table_call.h"
#include "worker/setup.h"

typedef struct {
    tc_memory *memory; /* which all queries share */
    tc_table_function_signatures functions;
    tc_listener log; /* `say` may be NULL */
    /* The worker stops when one of these is readable. */
    const int *stop_fds;
    size_t stop_fd_count;
} tc_worker_settings;

/* Serves until told to stop, then drops its queries and returns. */
TC_MUST_CHECK tc_status tc_worker_serve(const tc_worker_setup *setup,
                                        const tc_worker_settings *settings, tc_error *err);
