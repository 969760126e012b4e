#include "plan/bind/call/time_bucket.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "data/time/time_zone.h"
#include "functions/expr/coerce.h"
#include "plan/bind/common.h"
#include "plan/bind/time_zone.h"

/* In the order of their positions. The last two are only for gap filling. */
typedef enum {
    WIDTH,
    TIME,
    ZONE,
    ORIGIN,
    OFFSET,
    START,
    FINISH,
    ROLE_COUNT
} role;

/* TimescaleDB's. */
static const char *const names[ROLE_COUNT] = {"bucket_width", "ts",    "timezone", "origin",
                                              "offset",       "start", "finish"};

typedef struct {
    tc_binder *binder;
    const tc_syntax *call;
    bool fills;
    const tc_expr *given[ROLE_COUNT];
} call_parts;

static tc_status find_named(const call_parts *parts, const tc_syntax *argument, role *out)
{
    tc_suggestion suggestion = {.wanted = argument->text};
    for (*out = WIDTH; *out < (parts->fills ? ROLE_COUNT : START); ++*out) {
        if (strcasecmp(argument->text, names[*out]) == 0 ||
            (*out == ZONE && strcasecmp(argument->text, "zone") == 0))
            return TC_OK;
        tc_suggestion_offer(&suggestion, names[*out]);
    }
    const tc_status status =
        tc_refuse_status_as(parts->binder, argument, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "%s has no argument named %s", parts->call->text, argument->text);
    tc_suggestion_hint(&suggestion, parts->binder->err);
    return status;
}

/* ZONE, ORIGIN or OFFSET, by the type or else by how the literal reads; ROLE_COUNT if neither
 * tells. */
static role guess_role(const tc_expr *value)
{
    const tc_family family = tc_type_of(value->type)->family;
    if (!tc_expr_is_open(value))
        return family == TC_FAMILY_STRING ? ZONE : family == TC_FAMILY_TIME ? ORIGIN : OFFSET;
    if (value->kind != TC_EXPR_CONSTANT || value->constant->is_null)
        return ROLE_COUNT;
    const char *text = tc_string_bytes(&value->constant->as.string);
    const size_t length = tc_string_length(&value->constant->as.string);
    char name[64] = "";
    memcpy(name, text, length < sizeof name ? length : 0);
    const tc_zone *zone;
    return tc_moment_parse(text, length, &(tc_moment){0})       ? ORIGIN
           : tc_zone_find(name, &zone)                          ? ZONE
           : tc_interval_parse(text, length, &(tc_interval){0}) ? OFFSET
                                                                : ROLE_COUNT;
}

/* The role of a positional argument, which is `least` or a later one. */
static role place(const call_parts *parts, const tc_expr *value, role least)
{
    if (least <= TIME || least >= START)
        return least;
    const role guess = guess_role(value);
    const size_t count = parts->call->operands.count;
    if (!parts->fills) {
        const bool has_zone = count > 3 || parts->given[TIME]->type.id == TC_TYPE_TIMESTAMPTZ;
        return guess != ROLE_COUNT ? TC_MAX(guess, least)
               : least == ZONE     ? (has_zone ? ZONE : ORIGIN)
                                   : least;
    }
    const bool is_integer = tc_type_of(parts->given[TIME]->type)->family == TC_FAMILY_INTEGER;
    if (least == ZONE && !is_integer && (guess == ZONE || (guess == ROLE_COUNT && count != 4)))
        return ZONE;
    return count == 3 && strcasecmp(parts->call->text, "date_bin_gapfill") == 0 ? ORIGIN : START;
}

static tc_status bind_arguments(call_parts *parts, const tc_scope *scope)
{
    tc_binder *binder = parts->binder;
    const role end = parts->fills ? ROLE_COUNT : START;
    role least = WIDTH;
    for (const tc_syntax *argument = parts->call->operands.first; argument;
         argument = argument->next) {
        const bool is_named = argument->kind == TC_SYNTAX_ARGUMENT && argument->text &&
                              !argument->argument.partition_by && !argument->argument.order_by;
        const tc_expr *value =
            tc_bind_expression(binder, scope, is_named ? argument->operands.first : argument);
        if (!value)
            return binder->err->status;
        role found = least;
        if (is_named)
            TC_TRY(find_named(parts, argument, &found));
        else if (least < end)
            found = place(parts, value, least);
        else
            return tc_refuse_status_as(binder, argument, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                       "%s takes no further argument by position here",
                                       parts->call->text);
        if (parts->given[found])
            return tc_refuse_status(binder, argument, "%s is given twice", names[found]);
        parts->given[found] = value;
        least = is_named ? end : found + 1;
    }
    return parts->given[WIDTH] && parts->given[TIME]
               ? TC_OK
               : tc_refuse_status_as(binder, parts->call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                     "%s needs a width and a time", parts->call->text);
}

/* The type that a literal takes in an optional role. The overloads tell the roles apart by it. */
static tc_type type_of_role(const call_parts *parts, role of)
{
    const tc_type time = parts->given[TIME]->type;
    if (of == ZONE)
        return TC_TYPE(STRING);
    if (tc_type_of(time)->family == TC_FAMILY_INTEGER)
        return TC_TYPE(INT64);
    return of == OFFSET                                 ? TC_TYPE(INTERVAL)
           : parts->given[ZONE]                         ? TC_TYPE(TIMESTAMPTZ)
           : tc_type_of(time)->family == TC_FAMILY_TIME ? time
                                                        : TC_TYPE(TIMESTAMP);
}

static const tc_expr *convert_optional(const call_parts *parts, role of)
{
    const tc_expr *value = parts->given[of];
    const tc_type type = type_of_role(parts, of);
    if (tc_expr_is_open(value))
        return tc_expr_cast(tc_maker_at(parts->binder, parts->call), value, type);
    if (tc_type_of(value->type)->family == tc_type_of(type)->family)
        return value;
    return tc_refuse_as(parts->binder, parts->call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                        "the %s of %s must be %s, not %s", names[of], parts->call->text,
                        tc_type_name(type), tc_type_name(value->type));
}

static tc_status convert_arguments(const call_parts *parts, tc_bucket_call *out)
{
    tc_binder *binder = parts->binder;
    *out = (tc_bucket_call){
        {parts->given[WIDTH], parts->given[TIME]}, 2, parts->given[START], parts->given[FINISH]};
    for (role of = ZONE; of <= OFFSET; of++) {
        const tc_expr *value = parts->given[of];
        /* Beside a zone, NULL passes over an argument. */
        if (!value || (of > ZONE && parts->given[ZONE] && value->type.id == TC_TYPE_NULL &&
                       !value->wanted_type))
            continue;
        if (!(out->arguments[out->count++] = convert_optional(parts, of)))
            return binder->err->status;
    }
    const tc_function *function;
    tc_type types[TC_MAX_PARAMETERS];
    TC_TRY(tc_function_resolve("time_bucket", out->arguments, out->count, &function, types,
                               binder->err));
    for (size_t i = 0; i < out->count; i++)
        if (!(out->arguments[i] =
                  tc_expr_cast(tc_maker_at(binder, parts->call), out->arguments[i], types[i])))
            return binder->err->status;
    if (parts->given[ZONE] &&
        !(out->arguments[ZONE] = tc_bind_zone(binder, parts->call, out->arguments[ZONE])))
        return binder->err->status;
    return TC_OK;
}

const tc_expr *tc_bind_time_bucket(tc_binder *binder, const tc_scope *scope, const tc_syntax *call,
                                   tc_bucket_call *gapfill)
{
    call_parts parts = {binder, call, .fills = gapfill != NULL};
    tc_bucket_call own, *bound = gapfill ? gapfill : &own;
    if (bind_arguments(&parts, scope) != TC_OK)
        return NULL;
    if (convert_arguments(&parts, bound) == TC_OK)
        return tc_expr_call(tc_maker_at(binder, call), "time_bucket", bound->arguments,
                            bound->count);
    for (role of = WIDTH; of < ROLE_COUNT; of++)
        binder->blames_types |= parts.given[of] && parts.given[of]->has_columns;
    return tc_bind_failed(binder, call);
}
