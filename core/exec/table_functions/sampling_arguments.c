/* From the arguments of LTTB and M4 to their settings, and back to words for EXPLAIN. */
#include <inttypes.h>
#include <strings.h>

#include "data/time/calendar.h"
#include "exec/table_functions/arguments.h"
#include "exec/table_functions/sampling.h"

static const char *const layout_names[] = {[TC_LAYOUT_LONG] = "long", [TC_LAYOUT_ROWS] = "rows"};

static bool has_integer_time(const tc_sampling *sampling)
{
    return tc_type_of(sampling->time_type)->family == TC_FAMILY_INTEGER;
}

/* SIZE or SLIDE. */
static tc_status read_length(tc_named_argument given, const tc_sampling *sampling, tc_cut *cut,
                             int64_t *out, tc_error *err)
{
    *cut = tc_argument_family(given) == TC_FAMILY_INTERVAL ? TC_CUT_TIME : TC_CUT_ROWS;
    if (tc_argument_family(given) == TC_FAMILY_INTEGER)
        return tc_argument_read_integer(given, 1, out, err);
    if (tc_argument_family(given) != TC_FAMILY_INTERVAL)
        return TC_REFUSE_ARGUMENT(given,
                                  "write a number of rows such as 100, or a duration such as 1m30s",
                                  "%s must be an integer or a duration, not %s", given.name,
                                  tc_type_name(given.value->type));
    if (has_integer_time(sampling))
        return TC_REFUSE_ARGUMENT(given,
                                  "count rows instead, or convert the column with to_timestamp",
                                  "%s is a duration, but TIMECOL is an integer", given.name);
    return tc_argument_read_duration(given, sampling->edge_type, out, err);
}

static tc_status read_slide(tc_named_argument given, tc_sampling *out, tc_error *err)
{
    tc_windows *windows = &out->windows;
    tc_cut cut;
    TC_TRY(read_length(given, out, &cut, &windows->slide, err));
    if (cut != windows->cut)
        return TC_REFUSE_ARGUMENT(given, "make both numbers of rows, or both durations",
                                  "SIZE and SLIDE are of different kinds");
    return tc_argument_check_slide(given, windows->size, windows->slide, err);
}

static tc_status read_windows(const tc_context *context, const tc_table_call *call,
                              tc_sampling *out, tc_error *err)
{
    const tc_named_argument slide = tc_argument_find(call, "SLIDE"),
                            origin = tc_argument_find(call, "ORIGIN");
    tc_windows *windows = &out->windows;
    TC_TRY(read_length(tc_argument_find(call, "SIZE"), out, &windows->cut, &windows->size, err));
    windows->slide = windows->size;
    if (slide.value)
        TC_TRY(read_slide(slide, out, err));
    if (windows->cut == TC_CUT_TIME)
        windows->scale = tc_nanos_per_unit(out->time_type) / tc_nanos_per_unit(out->edge_type);
    if (!origin.value)
        return TC_OK;
    if (windows->cut != TC_CUT_TIME)
        return TC_REFUSE_ARGUMENT(origin, "leave ORIGIN out, or make SIZE a duration such as 1m",
                                  "ORIGIN applies to time windows, but SIZE counts rows");
    return tc_argument_read_origin(context, origin, out->edge_type, &windows->origin, err);
}

/* Each function has one argument that stands in place of SIZE. */
static tc_status read_mode(const tc_context *context, const tc_table_call *call, tc_sampling *out,
                           tc_error *err)
{
    const bool is_lttb = out->method == &tc_lttb;
    const tc_named_argument count = tc_argument_find(call, is_lttb ? "N" : "WIDTH"),
                            size = tc_argument_find(call, "SIZE");
    const tc_named_argument slide = tc_argument_find(call, "SLIDE"),
                            extra = slide.value ? slide : tc_argument_find(call, "ORIGIN");
    const char *choice = is_lttb
                             ? "N => 500 keeps 500 points; SIZE => 1m keeps one a minute"
                             : "WIDTH => 1200 makes 1200 windows; SIZE => 1m makes one a minute";
    out->windows.scale = 1;
    if (count.value && size.value)
        return TC_REFUSE_ARGUMENT(size, choice, "%s and SIZE cannot be used together", count.name);
    if (size.value)
        return read_windows(context, call, out, err);
    if (count.value && extra.value)
        return TC_REFUSE_ARGUMENT(extra, "SLIDE and ORIGIN go with SIZE",
                                  "%s cannot be used with %s", extra.name, count.name);
    if (extra.value)
        return TC_REFUSE_ARGUMENT(extra, "add the windows' length, such as SIZE => 1m",
                                  "%s needs SIZE", extra.name);
    if (!count.value)
        return TC_REFUSE_ARGUMENT(count, choice, "%s needs either %s or SIZE", call->function->name,
                                  count.name);
    out->windows.cut = is_lttb ? TC_CUT_TARGET : TC_CUT_WIDTH;
    return tc_argument_read_integer(count, is_lttb ? 3 : 1, &out->windows.count, err);
}

static tc_status read_layout(tc_named_argument given, tc_layout_kind *out, tc_error *err)
{
    *out = TC_LAYOUT_WIDE;
    if (!given.value)
        return TC_OK;
    const tc_string *word = &given.value->as.string;
    for (tc_layout_kind kind = TC_LAYOUT_LONG; kind <= TC_LAYOUT_ROWS; kind++) {
        const size_t length = strlen(layout_names[kind]);
        if (tc_argument_family(given) == TC_FAMILY_STRING && tc_string_length(word) == length &&
            strncasecmp(tc_string_bytes(word), layout_names[kind], length) == 0) {
            *out = kind;
            return TC_OK;
        }
    }
    return TC_REFUSE_ARGUMENT(given, NULL, "LAYOUT must be 'long' or 'rows'");
}

static tc_status read_gap(tc_named_argument given, tc_sampling *out, tc_error *err)
{
    if (!given.value)
        return TC_OK;
    if (out->layout == TC_LAYOUT_WIDE)
        return TC_REFUSE_ARGUMENT(given, "add LAYOUT => 'long' or LAYOUT => 'rows'",
                                  "GAP needs LAYOUT");
    if (has_integer_time(out) && tc_argument_family(given) == TC_FAMILY_INTERVAL)
        return TC_REFUSE_ARGUMENT(given, "give GAP as an integer, in the column's own units",
                                  "GAP is a duration, but TIMECOL is an integer");
    if (has_integer_time(out))
        return tc_argument_read_integer(given, 1, &out->gap, err);
    if (tc_argument_family(given) != TC_FAMILY_INTERVAL)
        return TC_REFUSE_ARGUMENT(given, "give it a unit, such as GAP => 10m",
                                  "GAP must be a duration, not %s",
                                  tc_type_name(given.value->type));
    return tc_argument_read_duration(given, out->time_type, &out->gap, err);
}

tc_status tc_sampling_read_arguments(const tc_context *context, const tc_table_call *call,
                                     tc_sampling *out, tc_error *err)
{
    TC_TRY(tc_read_time_column(context, call, &out->time_column, err));
    out->time_type = call->input->fields[out->time_column].type;
    out->edge_type = out->time_type.id == TC_TYPE_DATE ? TC_TYPE(TIMESTAMP) : out->time_type;
    TC_TRY(read_mode(context, call, out, err));
    TC_TRY(read_layout(tc_argument_find(call, "LAYOUT"), &out->layout, err));
    return read_gap(tc_argument_find(call, "GAP"), out, err);
}

void tc_sampling_explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    const tc_sampling *sampling = binding->settings;
    const tc_windows *windows = &sampling->windows;
    if (windows->cut == TC_CUT_TIME) {
        tc_explain_duration("SIZE ", windows->size, sampling->edge_type, out);
        tc_explain_duration(", SLIDE ", windows->slide, sampling->edge_type, out);
        tc_buffer_add(out, ", ORIGIN ");
        tc_value_print(&(tc_value){.type = sampling->edge_type, .as.int64 = windows->origin}, NULL,
                       out);
    } else if (windows->cut == TC_CUT_ROWS) {
        tc_buffer_printf(out, "SIZE %" PRId64 ", SLIDE %" PRId64, windows->size, windows->slide);
    } else {
        tc_buffer_printf(out, "%s %" PRId64, windows->cut == TC_CUT_TARGET ? "N" : "WIDTH",
                         windows->count);
    }
    if (sampling->layout != TC_LAYOUT_WIDE)
        tc_buffer_printf(out, ", LAYOUT %s", layout_names[sampling->layout]);
    if (sampling->gap > 0 && has_integer_time(sampling))
        tc_buffer_printf(out, ", GAP %" PRId64, sampling->gap);
    else if (sampling->gap > 0)
        tc_explain_duration(", GAP ", sampling->gap, sampling->time_type, out);
}
