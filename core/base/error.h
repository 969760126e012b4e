/* Status codes, and the caller-owned description that goes with a failure.
 *
 * The status is the broad kind that callers branch on, and gives exit codes and HTTP codes. The
 * SQLSTATE is the exact condition that SQL clients see. Both are set where the error is raised.
 * The message is for people, and no code reads it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sqlstate.h"

#define TC_MUST_CHECK __attribute__((warn_unused_result))
#define TC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define TC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TC_THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

/* The numbers travel between processes: append only. */
typedef enum {
    TC_OK,
    TC_ERR_USAGE,     /* a flag or a configuration file */
    TC_ERR_SYNTAX,    /* SQL that does not parse */
    TC_ERR_QUERY,     /* SQL that parses but has a wrong name, type or argument */
    TC_ERR_DATA,      /* a bad value or a malformed input */
    TC_ERR_LIMIT,     /* a stated limit */
    TC_ERR_MEMORY,    /* the budget, or the machine's memory */
    TC_ERR_IO,        /* the file system */
    TC_ERR_DENIED,    /* keys, or a path outside the roots */
    TC_ERR_CANCELLED, /* interrupt or timeout */
    TC_ERR_CLUSTER,   /* a lost worker or a broken message */
    TC_ERR_MISMATCH,  /* verification */

    /* Not a failure: the attempt at a statement ends, and the session makes another. Callers
     * release what they hold and pass it up unchanged. See tc_retry_types. */
    TC_RETRY_TYPES, /* a cell does not fit the guessed types, which must be made final */
} tc_status;

typedef struct {
    tc_status status;
    tc_sqlstate sqlstate;
    char message[512];     /* the cause, on one line */
    char place[512];       /* such as "data.csv, line 7, column temp"; may be empty */
    char hint[384];        /* how to fix it; may be empty */
    int32_t sql_position;  /* one-based byte in the SQL text; 0 for none */
    bool place_quotes_sql; /* `place` only shows the SQL around sql_position */
} tc_error;

/* Replaces all of *err. Control characters in the text become '?', so a cell or a name cannot
 * drive the user's terminal. The SQLSTATE is the general one of the status. */
TC_PRINTF(3) void tc_error_set(tc_error *err, tc_status status, const char *format, ...);
/* The same for a condition that has a SQLSTATE of its own. */
TC_PRINTF(4)
void tc_error_set_as(tc_error *err, tc_status status, tc_sqlstate sqlstate, const char *format,
                     ...);
TC_PRINTF(2) void tc_error_place(tc_error *err, const char *format, ...);
TC_PRINTF(2) void tc_error_hint(tc_error *err, const char *format, ...);
/* Puts context and ": " before the message. */
TC_PRINTF(2) void tc_error_wrap(tc_error *err, const char *format, ...);
/* TC_ERR_IO, with ": " and errno's text after the message, and errno's SQLSTATE. */
TC_PRINTF(2) void tc_error_set_errno(tc_error *err, const char *format, ...);

/* Macros, so that static analysis sees that the result is never TC_OK. `status` is evaluated
 * twice. */
#define tc_fail(err, status, ...) (tc_error_set(err, status, __VA_ARGS__), (tc_status)(status))
#define tc_fail_as(err, status, sqlstate, ...) \
    (tc_error_set_as(err, status, sqlstate, __VA_ARGS__), (tc_status)(status))
#define tc_fail_errno(err, ...) (tc_error_set_errno(err, __VA_ARGS__), (tc_status)TC_ERR_IO)

/* Ends the attempt. The status is all that there is to say. */
#define tc_retry_types(err)                                                                 \
    (*(err) = (tc_error){.status = TC_RETRY_TYPES, .sqlstate = TC_SQLSTATE_INTERNAL_ERROR}, \
     (tc_status)TC_RETRY_TYPES)

/* Returns early on failure. Only for functions that hold nothing which needs releasing. */
#define TC_TRY(call)                    \
    do {                                \
        const tc_status tried = (call); \
        if (tried != TC_OK)             \
            return tried;               \
    } while (0)
