/* Table functions, such as LTTB, as the planner sees them: each whole partition goes in, in time
 * order, and rows come out. The executor supplies the functions. */
#pragma once
#include "data/value.h"

typedef struct tc_table_function_signature tc_table_function_signature;

typedef struct {
    bool is_given;
    bool is_descriptor; /* DESCRIPTOR(name): the value is the name, as a STRING */
    tc_value value;     /* a folded constant; a duration is an INTERVAL */
    int32_t sql_position;
} tc_argument;

/* The call as written. This is what travels to workers, which bind it again. */
typedef struct {
    const tc_table_function_signature *function;
    int32_t sql_position;
    const tc_schema *input;
    const uint32_t *keys; /* PARTITION BY: distinct input columns */
    size_t key_count;
    /* One for each of the function's parameters after DATA. */
    const tc_argument *arguments;
    /* Only for window functions (plan/window.h), whose rows need no time. */
    const struct tc_window_spec *window;
} tc_table_call;

typedef struct {
    tc_schema output;
    const uint32_t *key_outputs; /* where each partition key stands in the output */
    /* Every input column that is not a key, in the order that sorts a partition: the time, then
     * those that break its ties. A partition's rows have these columns. */
    const uint32_t *payload;
    size_t payload_count;
    const void *settings; /* the function's own */
} tc_table_call_binding;

struct tc_table_function_signature {
    const char *name;
    /* Those after DATA. The first `positional_count` may be given by position. */
    const char *const *parameters;
    size_t parameter_count, positional_count;
    /* Checks the arguments and derives the output, allocating in `arena`. The binder itself
     * refuses unknown, repeated and mixed arguments, and an ORDER BY other than payload[0]. */
    tc_status (*bind)(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err);
    /* Appends the mode for EXPLAIN, such as "N 500". */
    void (*explain)(const tc_table_call_binding *binding, tc_buffer *out);
    /* Whether rows can be dropped before their partition is whole. May be NULL. */
    bool (*has_partial)(const tc_table_call_binding *binding);
};

/* Ends with NULL. */
typedef const tc_table_function_signature *const *tc_table_function_signatures;
