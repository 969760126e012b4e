/* Finding a function by its name and its arguments' types. */
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "base/text/names.h"
#include "data/types/array.h"
#include "functions/aggregate/aggregate.h"
#include "functions/expr/coerce.h"
#include "functions/scalar/decimal_type.h"

static const tc_function *const families[] = {
    tc_comparison_functions,   tc_arithmetic_functions,
    tc_math_functions,         tc_text_functions,
    tc_pattern_functions,      tc_time_arithmetic_functions,
    tc_time_functions,         tc_time_field_functions,
    tc_decimal_functions,      tc_array_functions,
    tc_jsonb_functions,        tc_hll_functions,
    tc_time_bucket_functions,  tc_geometry_functions,
    tc_geohash_functions,      tc_spatial_relation_functions,
    tc_regexp_functions,       tc_bit_functions,
    tc_try_cast_functions,     tc_to_char_functions,
    tc_to_timestamp_functions, tc_percentile_sketch_functions,
    tc_over_time_functions,    tc_clock_time_functions,
    tc_modifier_functions,     tc_quoting_functions,
};

/* Walks all overloads. Start with {0}. */
typedef struct {
    size_t family, index;
} walk;

/* The next overload of `name`, or of any function if that is NULL. */
static const tc_function *next_overload(walk *at, const char *name)
{
    while (at->family < TC_COUNT(families)) {
        const tc_function *function = &families[at->family][at->index++];
        if (!function->name)
            *at = (walk){at->family + 1, 0};
        else if (!name || ((function->name[0] | ' ') == (name[0] | ' ') &&
                           strcasecmp(function->name, name) == 0))
            return function;
    }
    return NULL;
}

bool tc_function_is_operator(const tc_function *function)
{
    return function->name[0] < 'a' || function->name[0] > 'z';
}

void tc_function_list_names(void (*offer)(void *self, const char *name), void *self)
{
    walk at = {0};
    for (const tc_function *function; (function = next_overload(&at, NULL));)
        if (!tc_function_is_operator(function))
            offer(self, function->name);
    offer(self, "coalesce");
    offer(self, "nullif");
    offer(self, "date");
    offer(self, "grouping");
    offer(self, "date_round");
    offer(self, "string_agg");
    offer(self, "time_weight");
    offer(self, "time_bucket_gapfill");
    offer(self, "locf");
    offer(self, "interpolate");
    tc_aggregate_list_names(offer, self);
}

static void offer_suggestion(void *suggestion, const char *name)
{
    tc_suggestion_offer(suggestion, name);
}

tc_status tc_function_find(const char *name, const tc_function **out, tc_error *err)
{
    *out = next_overload(&(walk){0}, name);
    if (*out)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                    "no function is named \"%s\"", name);
    tc_suggestion suggestion = {.wanted = name};
    tc_function_list_names(offer_suggestion, &suggestion);
    tc_suggestion_hint(&suggestion, err);
    return TC_ERR_QUERY;
}

static size_t arity(const tc_function *function)
{
    size_t count = 0;
    while (count < TC_MAX_PARAMETERS && function->parameters[count])
        count++;
    return count;
}

/* As in PostgreSQL, an open value would first be like its neighbour, then text, then a double. */
static int open_cost(tc_type wanted, const tc_expr *neighbour)
{
    if (!tc_expr_is_open(neighbour) && tc_type_equal(neighbour->type, wanted))
        return 0;
    return wanted.id == TC_TYPE_STRING ? 1 : wanted.id == TC_TYPE_DOUBLE ? 2 : 3;
}

enum {
    WIDENING = 10,
    PRINTING = 20,
    TO_DECIMAL = 4, /* less than to DOUBLE */
    NARROWING = 100
};

static bool meets_decimal(const tc_function *function, const tc_expr *const *arguments,
                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (function->parameters[i] == TC_ANY_DECIMAL &&
            tc_type_of(arguments[i]->type)->family == TC_FAMILY_DECIMAL)
            return true;
    return false;
}

/* Gives the type that an argument takes, and the cost of that; negative if it does not fit. */
static int convert(const tc_function *function, int parameter, const tc_expr *argument,
                   const tc_unifier *same, tc_type *type)
{
    switch (parameter) {
    case TC_ANY_SAME:
        *type = tc_unifier_result(same);
        if (tc_type_of(*type)->family == TC_FAMILY_DECIMAL)
            return tc_unifier_narrows(same) ? NARROWING : 0;
        return tc_widening_cost(argument->type, *type);
    case TC_ANY_AS_TEXT:
        *type = TC_TYPE(STRING);
        /* PostgreSQL joins arrays and JSONB with ||, which must not come to mean their text. */
        return tc_function_is_operator(function) &&
                       (argument->type.id == TC_TYPE_ARRAY || argument->type.id == TC_TYPE_JSONB)
                   ? -1
                   : PRINTING;
    case TC_ANY_DECIMAL:
        *type = tc_decimal_type(1, 0);
        if (!tc_expr_decimal_type(argument, type))
            return argument->type.id == TC_TYPE_NULL ? 0 : -1;
        return tc_type_is_decimal(argument->type) || argument->numeral ? 0 : TO_DECIMAL;
    case TC_ANY_ARRAY:
        *type = argument->type;
        return type->id == TC_TYPE_ARRAY ? 0 : -1;
    case TC_TEXT_ARRAY:
        *type = tc_array_type(TC_TYPE(STRING));
        return tc_type_equal(argument->type, *type) ? 0 : -1;
    case TC_ANY_TYPE:
        *type = argument->type;
        return 0;
    default:
        *type = (tc_type){.id = (tc_type_id)parameter};
        return tc_widening_cost(argument->type, *type);
    }
}

/* The cost of calling the overload, or INT_MAX if the arguments do not fit. */
static int fit(const tc_function *function, const tc_expr *const *arguments, size_t count,
               tc_type *types)
{
    if (arity(function) != count)
        return INT_MAX;
    tc_unifier same = {0};
    for (size_t i = 0; i < count; i++)
        if (function->parameters[i] == TC_ANY_SAME && !tc_unifier_add(&same, arguments[i]))
            return INT_MAX;

    int total = 0;
    for (size_t i = 0; i < count; i++) {
        const int parameter = function->parameters[i];
        if (parameter == TC_ANY_DECIMAL && !meets_decimal(function, arguments, count))
            return INT_MAX;
        const int cost = convert(function, parameter, arguments[i], &same, &types[i]);
        const bool takes_open = parameter != TC_ANY_ARRAY && parameter != TC_ANY_DECIMAL;
        if (tc_expr_is_open(arguments[i]) && (takes_open || cost >= 0))
            total += open_cost(types[i], arguments[count - 1 - i]);
        else if (cost < 0)
            return INT_MAX;
        else
            total += cost * WIDENING;
    }
    return total;
}

typedef struct {
    char text[320];
    size_t length;
} phrase;

static void say(phrase *out, const char *before, const char *word)
{
    const int written =
        snprintf(out->text + out->length, sizeof out->text - out->length, "%s%s", before, word);
    out->length = TC_MIN(out->length + (size_t)written, sizeof out->text - 1);
}

static phrase list_overloads(const char *name)
{
    phrase out = {0};
    walk at = {0};
    for (const tc_function *function; (function = next_overload(&at, name));) {
        say(&out, out.length ? " or " : "", "(");
        for (size_t i = 0; i < arity(function); i++) {
            const int parameter = function->parameters[i];
            say(&out, i ? ", " : "",
                parameter < TC_TYPE_COUNT     ? tc_types[parameter].name
                : parameter == TC_ANY_DECIMAL ? "DECIMAL"
                : parameter == TC_ANY_ARRAY   ? "an array"
                                              : "any");
        }
        say(&out, ")", function->flags & TC_CHAINS ? " and more, all of one type" : "");
    }
    return out;
}

static tc_status refuse(const tc_function *function, const tc_expr *const *arguments, size_t count,
                        tc_error *err)
{
    const bool is_operator = tc_function_is_operator(function);
    phrase given = {0};
    for (size_t i = 0; i < count; i++)
        say(&given, !i ? "" : is_operator ? " and " : ", ", tc_type_name(arguments[i]->type));
    if (is_operator) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                        "the operator %s does not take %s", function->name, given.text);
        tc_error_hint(err, "convert a value with CAST(x AS type) or x::type");
    } else {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s does not take (%s)",
                        function->name, given.text);
        tc_error_hint(err, "it takes %s", list_overloads(function->name).text);
    }
    return TC_ERR_QUERY;
}

tc_status tc_function_resolve(const char *name, const tc_expr *const *arguments, size_t count,
                              const tc_function **out, tc_type types[TC_MAX_PARAMETERS],
                              tc_error *err)
{
    TC_TRY(tc_function_find(name, out, err));
    int lowest = INT_MAX;
    walk at = {0};
    for (const tc_function *function; lowest > 0 && (function = next_overload(&at, name));) {
        tc_type wanted[TC_MAX_PARAMETERS] = {0};
        const int cost = fit(function, arguments, count, wanted);
        if (cost < lowest) {
            lowest = cost;
            *out = function;
            memcpy(types, wanted, sizeof wanted);
        }
    }
    return lowest < INT_MAX ? TC_OK : refuse(*out, arguments, count, err);
}
