/* Reading the arguments of a table function. Refusals name the argument and point at it. */
#pragma once
#include "plan/table_call.h"

#define TC_MAX_WINDOWS_PER_ROW 1000000

typedef struct {
    const char *name;
    const tc_value *value; /* NULL if not given */
    int32_t sql_position;
} tc_named_argument;

/* NULL counts as not given, which lets a positional call skip an argument. */
tc_named_argument tc_argument_find(const tc_table_call *call, const char *name);

static inline tc_family tc_argument_family(tc_named_argument given)
{
    return tc_type_of(given.value->type)->family;
}

/* Adds the position and the hint, which may be NULL, to an error. Returns TC_ERR_QUERY. */
tc_status tc_argument_blame(tc_named_argument culprit, const char *hint, tc_error *err);

#define TC_REFUSE_ARGUMENT(culprit, hint, ...)                                             \
    (tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE, __VA_ARGS__), \
     tc_argument_blame(culprit, hint, err), TC_ERR_QUERY)

TC_MUST_CHECK tc_status tc_argument_read_integer(tc_named_argument given, int64_t least,
                                                 int64_t *out, tc_error *err);
/* A positive INTERVAL, in the units of a time type. */
TC_MUST_CHECK tc_status tc_argument_read_duration(tc_named_argument given, tc_type type,
                                                  int64_t *out, tc_error *err);
/* A time or milliseconds since 1970, as a timestamp of the type. */
TC_MUST_CHECK tc_status tc_argument_read_origin(const tc_context *context, tc_named_argument given,
                                                tc_type type, int64_t *out, tc_error *err);
/* Refuses a SLIDE that puts a row in too many windows. */
TC_MUST_CHECK tc_status tc_argument_check_slide(tc_named_argument given, int64_t size,
                                                int64_t slide, tc_error *err);

/* The input column that the argument names. */
TC_MUST_CHECK tc_status tc_argument_read_column(const tc_context *context,
                                                const tc_table_call *call, tc_named_argument given,
                                                uint32_t *out, tc_error *err);
/* The same for one that must be a time or an integer, and no partition key. */
TC_MUST_CHECK tc_status tc_argument_read_time_column(const tc_context *context,
                                                     const tc_table_call *call,
                                                     tc_named_argument given, uint32_t *out,
                                                     tc_error *err);
/* The same for a TIMECOL that has no default. */
TC_MUST_CHECK tc_status tc_read_time_column(const tc_context *context, const tc_table_call *call,
                                            uint32_t *out, tc_error *err);

/* Lists the input's other columns that are no keys after the time, payload[0], and counts all. */
size_t tc_list_payload(const tc_table_call *call, uint32_t *payload);

/* Appends the label, then that many of a time type's units as an interval. */
void tc_explain_duration(const char *label, int64_t units, tc_type type, tc_buffer *out);
