#include "functions/set_returning.h"

#include <strings.h>

#include "data/time/interval.h"
#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/time/moment.h"

static bool has_null_argument(const tc_srf_call *job)
{
    bool found = false;
    for (size_t i = 0; i < job->argument_count; i++)
        found |= tc_vector_is_null(&job->arguments[i], job->row);
    return found;
}

static tc_status resolve_unnest(const tc_expr *const *arguments, size_t count, tc_type *types,
                                tc_field *results, size_t *result_count, tc_error *err)
{
    if (count == 0)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                          "unnest needs an array");
    for (size_t i = 0; i < count; i++) {
        types[i] = arguments[i]->type;
        if (types[i].id != TC_TYPE_ARRAY) {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "unnest takes arrays, not %s", tc_type_name(types[i]));
            tc_error_hint(err, "text such as '{1,2}' needs a cast, as in x::INTEGER[]");
            return TC_ERR_QUERY;
        }
        results[i] = (tc_field){"unnest", tc_element_type(types[i])};
    }
    *result_count = count;
    return TC_OK;
}

/* The binder has made an array of the subscripts already. */
static tc_status resolve_subscripts(const tc_expr *const *arguments, size_t count, tc_type *types,
                                    tc_field *results, size_t *result_count, tc_error *err)
{
    TC_TRY(resolve_unnest(arguments, count, types, results, result_count, err));
    results[0].name = "generate_subscripts";
    return TC_OK;
}

static tc_array array_argument(const tc_srf_call *job, size_t index)
{
    const tc_vector *column = &job->arguments[index];
    return tc_array_open(column->type, tc_vector_at(column, job->row));
}

/* An array that is NULL fits any length. */
static tc_status find_length(const tc_srf_call *job, size_t *length, tc_error *err)
{
    size_t first = SIZE_MAX;
    *length = 0;
    for (size_t i = 0; i < job->argument_count; i++) {
        if (tc_vector_is_null(&job->arguments[i], job->row))
            continue;
        const size_t count = array_argument(job, i).count;
        if (first == SIZE_MAX) {
            first = i;
            *length = count;
        } else if (count != *length) {
            tc_error_set(err, TC_ERR_DATA,
                         "unnest needs arrays of equal length, but array %zu has length %zu and "
                         "array %zu has length %zu",
                         first + 1, *length, i + 1, count);
            tc_error_hint(err, "find such rows with WHERE cardinality(a) <> cardinality(b)");
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

static tc_status unnest(tc_srf_call *job, size_t limit, tc_error *err)
{
    size_t length;
    TC_TRY(find_length(job, &length, err));
    tc_batch *out = &job->out->batch;
    const size_t first = job->progress.made, count = TC_MIN(length - first, limit - out->rows);
    for (size_t column = 0; column < job->argument_count; column++) {
        const tc_array array = array_argument(job, column);
        for (size_t i = 0; i < count; i++)
            if (array.count == 0 ||
                !tc_array_get(&array, first + i,
                              tc_vector_at(&out->columns[column], out->rows + i)))
                tc_builder_put_null(job->out, column, out->rows + i);
    }
    out->rows += count;
    job->progress.has_ended = first + count == length;
    return TC_OK;
}

static tc_status resolve_jsonb_each(const tc_expr *const *arguments, size_t count, tc_type *types,
                                    tc_field *results, size_t *result_count, tc_error *err)
{
    if (count != 1 || (arguments[0]->type.id != TC_TYPE_JSONB && !tc_expr_is_open(arguments[0]))) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                        "jsonb_each takes one JSONB value");
        tc_error_hint(err, "text needs a cast, as in x::JSONB");
        return TC_ERR_QUERY;
    }
    types[0] = TC_TYPE(JSONB);
    results[0] = (tc_field){"key", TC_TYPE(STRING)};
    results[1] = (tc_field){"value", TC_TYPE(JSONB)};
    *result_count = 2;
    return TC_OK;
}

static tc_status jsonb_each(tc_srf_call *job, size_t limit, tc_error *err)
{
    if ((job->progress.has_ended = has_null_argument(job)))
        return TC_OK;
    const tc_string *cell = tc_vector_at(job->arguments, job->row);
    if (tc_jsonb_kind(cell) != TC_JSON_OBJECT)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "jsonb_each needs a JSON object, not a JSON %s",
                          tc_json_kind_name(tc_jsonb_kind(cell)));
    if (job->progress.made == 0)
        job->progress.walk = tc_jsonb_open(cell);
    for (tc_batch *out = &job->out->batch; out->rows < limit; out->rows++) {
        tc_string key;
        if ((job->progress.has_ended = !tc_jsonb_next(&job->progress.walk, &key,
                                                      tc_vector_at(&out->columns[1], out->rows))))
            break;
        TC_TRY(tc_jsonb_text(&key, &job->out->strings, tc_vector_at(out->columns, out->rows), err));
    }
    return TC_OK;
}

static tc_status resolve_options(const tc_expr *const *arguments, size_t count, tc_type *types,
                                 tc_field *results, size_t *result_count, tc_error *err)
{
    if (count != 1)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                          "pg_options_to_table takes one array of text");
    (void)arguments;
    types[0] = tc_array_type(TC_TYPE(STRING));
    results[0] = (tc_field){"option_name", TC_TYPE(STRING)};
    results[1] = (tc_field){"option_value", TC_TYPE(STRING)};
    *result_count = 2;
    return TC_OK;
}

/* Splits each element at its first equals sign. */
static tc_status list_options(tc_srf_call *job, size_t limit, tc_error *err)
{
    tc_batch *out = &job->out->batch;
    const size_t first = out->rows;
    TC_TRY(unnest(job, limit, err));
    for (size_t row = first; row < out->rows; row++) {
        tc_string *name = tc_vector_at(&out->columns[0], row);
        const tc_string whole = *name;
        const char *text = tc_string_bytes(&whole), *end = text + tc_string_length(&whole);
        const char *sign = memchr(text, '=', tc_string_length(&whole));
        if (!sign) {
            tc_builder_put_null(job->out, 1, row);
            continue;
        }
        *name = tc_string_borrow(text, (size_t)(sign - text));
        *(tc_string *)tc_vector_at(&out->columns[1], row) =
            tc_string_borrow(sign + 1, (size_t)(end - sign - 1));
    }
    return TC_OK;
}

static tc_status resolve_ancestors(const tc_expr *const *arguments, size_t count, tc_type *types,
                                   tc_field *results, size_t *result_count, tc_error *err)
{
    if (count != 1)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                          "pg_partition_ancestors takes one table");
    types[0] = arguments[0]->type;
    results[0] = (tc_field){"relid", {TC_TYPE_INT64, .domain = TC_DOMAIN_REGCLASS}};
    *result_count = 1;
    return TC_OK;
}

/* Partitions are not tables here, so no table has any. */
static tc_status list_ancestors(tc_srf_call *job, size_t limit, tc_error *err)
{
    (void)limit, (void)err;
    job->progress.has_ended = true;
    return TC_OK;
}

static tc_status resolve_series(const tc_expr *const *arguments, size_t count, tc_type *types,
                                tc_field *results, size_t *result_count, tc_error *err)
{
    tc_unifier unifier = {0};
    bool fits = (count == 2 || count == 3) && tc_unifier_add(&unifier, arguments[0]) &&
                tc_unifier_add(&unifier, arguments[1]);
    const bool is_time = fits && tc_type_of(unifier.type)->family == TC_FAMILY_TIME;
    if (is_time)
        fits = count == 3 &&
               (arguments[2]->type.id == TC_TYPE_INTERVAL || tc_expr_is_open(arguments[2]));
    else if (fits)
        fits = (count == 2 || tc_unifier_add(&unifier, arguments[2])) &&
               tc_type_of(unifier.type)->family == TC_FAMILY_INTEGER;
    if (!fits)
        return tc_fail_as(
            err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
            "generate_series takes two or three integers, or two times and an interval");
    const tc_type type = unifier.type.id == TC_TYPE_DATE   ? TC_TYPE(TIMESTAMP)
                         : unifier.type.id < TC_TYPE_INT32 ? TC_TYPE(INT32)
                                                           : unifier.type;
    for (size_t i = 0; i < count; i++)
        types[i] = is_time && i == 2 ? TC_TYPE(INTERVAL) : type;
    results[0] = (tc_field){"generate_series", type};
    *result_count = 1;
    return TC_OK;
}

static int64_t integer_argument(const tc_srf_call *job, size_t index)
{
    const tc_vector *column = &job->arguments[index];
    return tc_integer_load(tc_vector_at(column, job->row), tc_type_of(column->type)->width);
}

/* False where the type ends. */
static bool advance_time(const tc_srf_call *job, int64_t *time)
{
    const tc_operand operand = {{job->arguments->type, time, NULL}, 0};
    const tc_call call = {job->context, .operands = &operand};
    const tc_interval *step = tc_vector_at(&job->arguments[2], job->row);
    tc_moment moment = tc_moment_argument(&call, 0, 0);
    return tc_moment_advance(&moment, *step, 1, job->context->zone) &&
           tc_moment_store(&moment, operand.vector.type, job->context->zone, time);
}

static tc_status generate_series(tc_srf_call *job, size_t limit, tc_error *err)
{
    if ((job->progress.has_ended = has_null_argument(job)))
        return TC_OK;
    const bool is_time = tc_type_of(job->arguments->type)->family == TC_FAMILY_TIME;
    const __int128_t step = is_time ? tc_interval_nanos(tc_vector_at(&job->arguments[2], job->row))
                            : job->argument_count == 3 ? integer_argument(job, 2)
                                                       : 1;
    if (step == 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "the step of generate_series cannot be zero");
    const int64_t stop = integer_argument(job, 1);
    const size_t width = tc_type_of(job->arguments->type)->width;
    int64_t next = job->progress.made ? job->progress.next : integer_argument(job, 0);
    tc_batch *out = &job->out->batch;
    bool goes_on = true;
    while ((goes_on &= step > 0 ? next <= stop : next >= stop) && out->rows < limit) {
        const int64_t value = next;
        TC_BY_WIDTH(width, memcpy((char *)out->columns->values + out->rows * WIDTH, &value,
                                  TC_MIN(WIDTH, sizeof value)));
        out->rows++;
        goes_on = is_time ? advance_time(job, &next)
                          : !__builtin_add_overflow(value, (int64_t)step, &next);
        if (goes_on && (step > 0 ? next <= value : next >= value))
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                              "the step of generate_series does not move the time on");
    }
    job->progress.next = next;
    job->progress.has_ended = !goes_on;
    return TC_OK;
}

const tc_srf tc_srf_registry[] = {
    {"generate_series", resolve_series, generate_series},
    {"generate_subscripts", resolve_subscripts, unnest},
    {"jsonb_each", resolve_jsonb_each, jsonb_each},
    {"pg_options_to_table", resolve_options, list_options},
    {"pg_partition_ancestors", resolve_ancestors, list_ancestors},
    {"unnest", resolve_unnest, unnest},
    {0},
};

const tc_srf *tc_srf_find(const char *name)
{
    for (const tc_srf *at = tc_srf_registry; at->name; at++)
        if (strcasecmp(at->name, name) == 0)
            return at;
    return NULL;
}
