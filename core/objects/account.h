/* The S3 endpoint and credentials. They come only from the process's environment and AWS files,
 * never from a statement or a plan. None of it may appear in a message. */
#pragma once
#include "base/arena.h"

/* Each is NULL when it is not set, except the region. */
typedef struct {
    const char *key_id, *secret, *token;
    const char *region, *endpoint, *certificates;
    /* The setting or variable that asks for credentials which Tercet cannot get, such as a role's.
     * Requests go without them, which is enough for a public bucket. Messages may show it. */
    const char *unsupported;
} tc_account;

/* Reads the files anew, so that a running worker follows keys that are rotated. */
TC_MUST_CHECK tc_status tc_account_load(tc_arena *arena, tc_account *out, tc_error *err);
