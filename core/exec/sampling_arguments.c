/* From the arguments of LTTB and M4 to their settings, and back to words for EXPLAIN. */
#include <inttypes.h>
#include <strings.h>

#include "data/calendar.h"
#include "data/interval.h"
#include "exec/sampling.h"

#define NANOS_PER_MILLI 1000000

static const char *const layout_names[] = {[TC_LAYOUT_LONG] = "long", [TC_LAYOUT_ROWS] = "rows"};

typedef struct {
    const char *name;
    const tc_value *value; /* NULL if not given */
    int32_t sql_position;
} argument;

/* NULL counts as not given, which lets a positional call skip N. */
static argument find(const tc_set_call *call, const char *name)
{
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        const tc_argument *given = &call->arguments[i];
        if (given->is_given && !given->value.is_null &&
            strcmp(call->function->parameters[i], name) == 0)
            return (argument){name, &given->value, given->sql_position};
    }
    return (argument){name, NULL, call->sql_position};
}

static tc_status blame(argument culprit, const char *hint, tc_error *err)
{
    if (hint)
        tc_error_hint(err, "%s", hint);
    err->sql_position = culprit.sql_position;
    return TC_ERR_QUERY;
}

#define REFUSE(culprit, hint, ...) \
    (tc_error_set(err, TC_ERR_QUERY, __VA_ARGS__), blame(culprit, hint, err))

static tc_family family_of(argument given)
{
    return tc_type_of(given.value->type)->family;
}

static int64_t nanos_per_unit(tc_type type)
{
    if (type.id == TC_TYPE_DATE)
        return TC_NANOS_PER_DAY;
    return type.id == TC_TYPE_TIMESTAMP_NS ? 1 : TC_NANOS_PER_SECOND / TC_MICROS_PER_SECOND;
}

static bool has_integer_time(const tc_sampling *sampling)
{
    return tc_type_of(sampling->time_type)->family == TC_FAMILY_INTEGER;
}

static tc_status find_time_column(const tc_context *context, const tc_set_call *call,
                                  argument given, uint32_t *out, tc_error *err)
{
    tc_text name = {.memory = context->memory};
    tc_value_print(given.value, NULL, &name);
    tc_status status = tc_text_check(&name, err);
    if (status == TC_OK)
        status = tc_schema_find(call->input, name.data ? name.data : "", out, err);
    tc_text_release(&name);
    if (status == TC_ERR_QUERY) {
        tc_error_wrap(err, "TIMECOL");
        err->sql_position = given.sql_position;
    }
    return status;
}

static tc_status read_time_column(const tc_context *context, const tc_set_call *call,
                                  tc_sampling *out, tc_error *err)
{
    const argument given = find(call, "TIMECOL");
    const char *form = "name the time column: TIMECOL => DESCRIPTOR(time)";
    if (!given.value)
        return REFUSE(given, form, "%s needs TIMECOL", call->function->name);
    if (family_of(given) != TC_FAMILY_STRING)
        return REFUSE(given, form, "TIMECOL must be the name of a column");
    TC_TRY(find_time_column(context, call, given, &out->time_column, err));

    const tc_field *field = &call->input->fields[out->time_column];
    const tc_family family = tc_type_of(field->type)->family;
    if (family != TC_FAMILY_TIME && family != TC_FAMILY_INTEGER)
        return REFUSE(given,
                      family == TC_FAMILY_FLOAT
                          ? "if it counts seconds, convert it with to_timestamp in DATA's query"
                          : "choose another column, or cast this one in DATA's query",
                      "TIMECOL \"%s\" is %s, not a timestamp, a date or an integer", field->name,
                      tc_type_name(field->type));
    for (size_t i = 0; i < call->key_count; i++)
        if (call->keys[i] == out->time_column)
            return REFUSE(given, "take it out of PARTITION BY",
                          "TIMECOL \"%s\" is also a partition column", field->name);
    out->time_type = field->type;
    out->edge_type = field->type.id == TC_TYPE_DATE ? TC_TYPE(TIMESTAMP) : field->type;
    return TC_OK;
}

static tc_status read_integer(argument given, int64_t least, int64_t *out, tc_error *err)
{
    if (family_of(given) != TC_FAMILY_INTEGER)
        return REFUSE(given, NULL, "%s must be an integer, not %s", given.name,
                      tc_type_name(given.value->type));
    *out = tc_value_integer(given.value);
    if (*out < least)
        return REFUSE(given, NULL, "%s must be at least %" PRId64 ", not %" PRId64, given.name,
                      least, *out);
    return TC_OK;
}

static tc_status to_units(argument given, __int128_t nanos, tc_type type, int64_t *out,
                          tc_error *err)
{
    const int64_t unit = nanos_per_unit(type);
    if (nanos % unit != 0)
        return REFUSE(given, type.id == TC_TYPE_DATE ? "use whole days" : "use whole microseconds",
                      "%s is finer than %s can hold", given.name, tc_type_name(type));
    *out = (int64_t)(nanos / unit);
    if (*out != nanos / unit)
        return REFUSE(given, NULL, "%s is outside the range of %s", given.name, tc_type_name(type));
    return TC_OK;
}

static tc_status read_duration(argument given, tc_type type, int64_t *out, tc_error *err)
{
    const tc_interval *interval = &given.value->as.interval;
    if (interval->months != 0)
        return REFUSE(given, "use days, such as 30d",
                      "%s cannot be in months or years, whose lengths vary", given.name);
    if (tc_interval_nanos(interval) <= 0)
        return REFUSE(given, NULL, "%s must be a positive duration", given.name);
    return to_units(given, tc_interval_nanos(interval), type, out, err);
}

/* SIZE or SLIDE. */
static tc_status read_length(argument given, const tc_sampling *sampling, tc_cut *cut, int64_t *out,
                             tc_error *err)
{
    *cut = family_of(given) == TC_FAMILY_INTERVAL ? TC_CUT_TIME : TC_CUT_ROWS;
    if (family_of(given) == TC_FAMILY_INTEGER)
        return read_integer(given, 1, out, err);
    if (family_of(given) != TC_FAMILY_INTERVAL)
        return REFUSE(given, "write a number of rows such as 100, or a duration such as 1m30s",
                      "%s must be an integer or a duration, not %s", given.name,
                      tc_type_name(given.value->type));
    if (has_integer_time(sampling))
        return REFUSE(given, "count rows instead, or convert the column with to_timestamp",
                      "%s is a duration, but TIMECOL is an integer", given.name);
    return read_duration(given, sampling->edge_type, out, err);
}

static bool moment_of(const tc_value *value, tc_moment *out)
{
    if (value->type.id == TC_TYPE_STRING)
        return tc_moment_parse(tc_string_bytes(&value->as.string),
                               tc_string_length(&value->as.string), out);
    if (tc_type_of(value->type)->family != TC_FAMILY_TIME)
        return false;
    const __int128_t nanos = (__int128_t)tc_value_integer(value) * nanos_per_unit(value->type);
    const int64_t fraction =
        tc_floor_mod((int64_t)(nanos % TC_NANOS_PER_SECOND), TC_NANOS_PER_SECOND);
    *out = (tc_moment){.seconds = (int64_t)((nanos - fraction) / TC_NANOS_PER_SECOND),
                       .nanos = (int32_t)fraction,
                       .has_clock = true,
                       .has_offset = value->type.id == TC_TYPE_TIMESTAMPTZ};
    return true;
}

static tc_status read_origin(const tc_context *context, argument given, tc_type type, int64_t *out,
                             tc_error *err)
{
    if (family_of(given) == TC_FAMILY_INTEGER)
        return to_units(given, (__int128_t)tc_value_integer(given.value) * NANOS_PER_MILLI, type,
                        out, err);
    tc_moment moment;
    if (!moment_of(given.value, &moment))
        return REFUSE(given, "write ORIGIN => TIMESTAMP '2026-01-01 00:00:00'",
                      "ORIGIN must be a timestamp, a date or milliseconds since 1970");
    TC_TRY(to_units(given, moment.nanos, type, out, err));
    if (!tc_moment_store(&moment, type, context->zone, out))
        return REFUSE(given, NULL, "ORIGIN is outside the range of %s", tc_type_name(type));
    return TC_OK;
}

static tc_status read_slide(argument given, tc_sampling *out, tc_error *err)
{
    tc_windows *windows = &out->windows;
    tc_cut cut;
    TC_TRY(read_length(given, out, &cut, &windows->slide, err));
    if (cut != windows->cut)
        return REFUSE(given, "make both numbers of rows, or both durations",
                      "SIZE and SLIDE are of different kinds");
    const int64_t windows_per_row = (windows->size - 1) / windows->slide + 1;
    if (windows_per_row <= TC_MAX_WINDOWS_PER_ROW)
        return TC_OK;
    tc_error_set(err, TC_ERR_LIMIT,
                 "SIZE and SLIDE put a row in %" PRId64 " windows; the limit is %d",
                 windows_per_row, TC_MAX_WINDOWS_PER_ROW);
    blame(given, "use a larger SLIDE or a smaller SIZE", err);
    return TC_ERR_LIMIT;
}

static tc_status read_windows(const tc_context *context, const tc_set_call *call, tc_sampling *out,
                              tc_error *err)
{
    const argument slide = find(call, "SLIDE"), origin = find(call, "ORIGIN");
    tc_windows *windows = &out->windows;
    TC_TRY(read_length(find(call, "SIZE"), out, &windows->cut, &windows->size, err));
    windows->slide = windows->size;
    if (slide.value)
        TC_TRY(read_slide(slide, out, err));
    if (windows->cut == TC_CUT_TIME)
        windows->scale = nanos_per_unit(out->time_type) / nanos_per_unit(out->edge_type);
    if (!origin.value)
        return TC_OK;
    if (windows->cut != TC_CUT_TIME)
        return REFUSE(origin, "leave ORIGIN out, or make SIZE a duration such as 1m",
                      "ORIGIN applies to time windows, but SIZE counts rows");
    return read_origin(context, origin, out->edge_type, &windows->origin, err);
}

/* Each function has one argument that stands in place of SIZE. */
static tc_status read_mode(const tc_context *context, const tc_set_call *call, tc_sampling *out,
                           tc_error *err)
{
    const bool is_lttb = out->method == &tc_lttb;
    const argument count = find(call, is_lttb ? "N" : "WIDTH"), size = find(call, "SIZE");
    const argument slide = find(call, "SLIDE"), extra = slide.value ? slide : find(call, "ORIGIN");
    const char *choice = is_lttb
                             ? "N => 500 keeps 500 points; SIZE => 1m keeps one a minute"
                             : "WIDTH => 1200 makes 1200 windows; SIZE => 1m makes one a minute";
    out->windows.scale = 1;
    if (count.value && size.value)
        return REFUSE(size, choice, "%s and SIZE cannot be used together", count.name);
    if (size.value)
        return read_windows(context, call, out, err);
    if (count.value && extra.value)
        return REFUSE(extra, "SLIDE and ORIGIN go with SIZE", "%s cannot be used with %s",
                      extra.name, count.name);
    if (extra.value)
        return REFUSE(extra, "add the windows' length, such as SIZE => 1m", "%s needs SIZE",
                      extra.name);
    if (!count.value)
        return REFUSE(count, choice, "%s needs either %s or SIZE", call->function->name,
                      count.name);
    out->windows.cut = is_lttb ? TC_CUT_TARGET : TC_CUT_WIDTH;
    return read_integer(count, is_lttb ? 3 : 1, &out->windows.count, err);
}

static tc_status read_layout(argument given, tc_layout_kind *out, tc_error *err)
{
    *out = TC_LAYOUT_WIDE;
    if (!given.value)
        return TC_OK;
    const tc_string *word = &given.value->as.string;
    for (tc_layout_kind kind = TC_LAYOUT_LONG; kind <= TC_LAYOUT_ROWS; kind++) {
        const size_t length = strlen(layout_names[kind]);
        if (family_of(given) == TC_FAMILY_STRING && tc_string_length(word) == length &&
            strncasecmp(tc_string_bytes(word), layout_names[kind], length) == 0) {
            *out = kind;
            return TC_OK;
        }
    }
    return REFUSE(given, NULL, "LAYOUT must be 'long' or 'rows'");
}

static tc_status read_gap(argument given, tc_sampling *out, tc_error *err)
{
    if (!given.value)
        return TC_OK;
    if (out->layout == TC_LAYOUT_WIDE)
        return REFUSE(given, "add LAYOUT => 'long' or LAYOUT => 'rows'", "GAP needs LAYOUT");
    if (has_integer_time(out) && family_of(given) == TC_FAMILY_INTERVAL)
        return REFUSE(given, "give GAP as an integer, in the column's own units",
                      "GAP is a duration, but TIMECOL is an integer");
    if (has_integer_time(out))
        return read_integer(given, 1, &out->gap, err);
    if (family_of(given) != TC_FAMILY_INTERVAL)
        return REFUSE(given, "give it a unit, such as GAP => 10m", "GAP must be a duration, not %s",
                      tc_type_name(given.value->type));
    return read_duration(given, out->time_type, &out->gap, err);
}

tc_status tc_sampling_read_arguments(const tc_context *context, const tc_set_call *call,
                                     tc_sampling *out, tc_error *err)
{
    TC_TRY(read_time_column(context, call, out, err));
    TC_TRY(read_mode(context, call, out, err));
    TC_TRY(read_layout(find(call, "LAYOUT"), &out->layout, err));
    return read_gap(find(call, "GAP"), out, err);
}

static void explain_duration(const char *label, int64_t units, tc_type type, tc_text *out)
{
    const __int128_t nanos = (__int128_t)units * nanos_per_unit(type);
    const int32_t days = (int32_t)TC_MIN(nanos / TC_NANOS_PER_DAY, INT32_MAX);
    const tc_interval length = {0, days, (int64_t)(nanos - (__int128_t)days * TC_NANOS_PER_DAY)};
    tc_text_add(out, label);
    tc_value_print(&(tc_value){.type = TC_TYPE(INTERVAL), .as.interval = length}, NULL, out);
}

void tc_sampling_explain(const tc_set_binding *binding, tc_text *out)
{
    const tc_sampling *sampling = binding->settings;
    const tc_windows *windows = &sampling->windows;
    if (windows->cut == TC_CUT_TIME) {
        explain_duration("SIZE ", windows->size, sampling->edge_type, out);
        explain_duration(", SLIDE ", windows->slide, sampling->edge_type, out);
        tc_text_add(out, ", ORIGIN ");
        tc_value_print(&(tc_value){.type = sampling->edge_type, .as.int64 = windows->origin}, NULL,
                       out);
    } else if (windows->cut == TC_CUT_ROWS) {
        tc_text_printf(out, "SIZE %" PRId64 ", SLIDE %" PRId64, windows->size, windows->slide);
    } else {
        tc_text_printf(out, "%s %" PRId64, windows->cut == TC_CUT_TARGET ? "N" : "WIDTH",
                       windows->count);
    }
    if (sampling->layout != TC_LAYOUT_WIDE)
        tc_text_printf(out, ", LAYOUT %s", layout_names[sampling->layout]);
    if (sampling->gap > 0 && has_integer_time(sampling))
        tc_text_printf(out, ", GAP %" PRId64, sampling->gap);
    else if (sampling->gap > 0)
        explain_duration(", GAP ", sampling->gap, sampling->time_type, out);
}
