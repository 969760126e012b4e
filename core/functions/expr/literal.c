#include "functions/expr/literal.h"

#include <float.h>

#include "data/types/array.h"
#include "functions/expr/coerce.h"
#include "functions/scalar/decimal_type.h"

static tc_type scalar_of(tc_type type)
{
    return type.id == TC_TYPE_ARRAY ? tc_element_type(type) : type;
}

static bool is_among(const tc_function *function, const char *const *names)
{
    while (*names && strcmp(*names, function->name) != 0)
        names++;
    return *names != NULL;
}

bool tc_function_rounds(const tc_function *function)
{
    return is_among(function, (const char *[]){"round", "trunc", "floor", "ceil", "ceiling", NULL});
}

static bool keeps_digits(const tc_function *function, size_t count)
{
    return is_among(function, (const char *[]){"greatest", "least", TC_ARRAY_CONSTRUCTOR, NULL}) ||
           (count == 1 && is_among(function, (const char *[]){"-", "+", "abs", NULL}));
}

static bool is_condition(tc_expr_kind kind, size_t index, size_t count)
{
    return kind == TC_EXPR_CASE && index % 2 == 0 && index + 1 < count;
}

static const tc_expr *with_origin(tc_expr_maker maker, const tc_expr *value, const tc_expr *origin)
{
    tc_expr *copy = value ? tc_arena_alloc(maker.arena, 1, sizeof *copy, maker.err) : NULL;
    if (copy) {
        *copy = *value;
        copy->origin = origin;
    }
    return copy;
}

const tc_expr *tc_literal_derive(tc_expr_maker maker, const tc_expr *result, tc_expr_kind kind,
                                 const tc_function *function, const tc_expr *const *arguments,
                                 size_t count)
{
    if (!result || scalar_of(result->type).id != TC_TYPE_DOUBLE ||
        (function && !keeps_digits(function, count)))
        return result;
    bool has_literal = false;
    for (size_t i = 0; i < count; i++) {
        const tc_expr *argument = arguments[i];
        if (is_condition(kind, i, count))
            continue;
        if (tc_expr_is_literal(argument))
            has_literal = true;
        else if (!tc_type_is_exact(argument->type) && argument->type.id != TC_TYPE_NULL)
            return result;
    }
    if (!has_literal)
        return result;
    tc_expr *origin = tc_arena_alloc(maker.arena, 1, sizeof *origin, maker.err);
    const tc_expr **kept =
        origin ? tc_arena_alloc(maker.arena, count, sizeof *kept, maker.err) : NULL;
    if (!kept)
        return NULL;
    for (size_t i = 0; i < count; i++)
        kept[i] = arguments[i];
    *origin = (tc_expr){kind, result->type, .argument_count = (uint32_t)count, .arguments = kept,
                        .function = function};
    return with_origin(maker, result, origin);
}

/* The numeral as a constant of the type, or as it is if that cannot hold it. */
static const tc_expr *read_as(tc_expr_maker maker, const tc_expr *literal, tc_type type)
{
    tc_value value = {type, .as.bytes = {0}};
    return tc_type_of(type)->parse(type, literal->numeral, strlen(literal->numeral), NULL,
                                   &value.as)
               ? tc_expr_constant(maker, &value)
               : literal;
}

/* A literal as a DECIMAL, or an array of them, with all its digits; as it is if they are too many.
 */
static const tc_expr *as_decimal(tc_expr_maker maker, const tc_expr *value)
{
    tc_type type;
    if (value->numeral)
        return tc_expr_decimal_type(value, &type) ? read_as(maker, value, type) : value;
    const tc_expr *origin = value->origin;
    if (!origin || tc_type_is_decimal(origin->type))
        return origin ? origin : value;
    const size_t count = origin->argument_count;
    const tc_expr **arguments = tc_arena_alloc(maker.arena, count, sizeof *arguments, maker.err);
    if (!arguments)
        return NULL;
    tc_unifier unifier = {0};
    for (size_t i = 0; i < count; i++) {
        if (!(arguments[i] = as_decimal(maker, origin->arguments[i])))
            return NULL;
        if (!is_condition(origin->kind, i, count) &&
            (arguments[i]->type.id == TC_TYPE_DOUBLE || !tc_unifier_add(&unifier, arguments[i]) ||
             tc_unifier_narrows(&unifier)))
            return value;
    }
    return origin->function ? tc_expr_call(maker, origin->function->name, arguments, count)
                            : tc_expr_form(maker, origin->kind, arguments, count);
}

const tc_expr *tc_literal_toward(tc_expr_maker maker, const tc_expr *value, tc_type type)
{
    const tc_type scalar = scalar_of(type);
    if (!tc_expr_is_literal(value) || (!tc_type_is_exact(scalar) && scalar.id != TC_TYPE_REAL) ||
        (type.id == TC_TYPE_ARRAY) != (value->type.id == TC_TYPE_ARRAY))
        return value;
    if (!value->numeral)
        return scalar.id == TC_TYPE_REAL ? value : as_decimal(maker, value);
    if (tc_type_is_decimal(type))
        return tc_expr_untyped(maker, value->numeral);
    return read_as(maker, value,
                   type.id == TC_TYPE_REAL ? type : tc_decimal_type(TC_MAX_PRECISION, 0));
}

const tc_expr *tc_literal_beside(tc_expr_maker maker, const tc_expr *value, tc_type other)
{
    if (!tc_expr_is_literal(value) || scalar_of(other).id != TC_TYPE_REAL ||
        (other.id == TC_TYPE_ARRAY) != (value->type.id == TC_TYPE_ARRAY))
        return value;
    if (value->numeral)
        return read_as(maker, value, other);
    const tc_expr *exact = as_decimal(maker, value);
    if (!exact)
        return NULL;
    const tc_type digits = scalar_of(exact->type);
    const bool is_in_range = tc_type_is_decimal(digits) && digits.scale <= -FLT_MIN_10_EXP &&
                             tc_whole_digits(digits) <= FLT_MAX_10_EXP;
    return is_in_range ? tc_expr_cast(maker, exact, other) : value;
}

const tc_expr *tc_literal_round(tc_expr_maker maker, const tc_function *function,
                                const tc_expr *const *arguments, size_t count)
{
    const tc_expr *literal = arguments[0], *exact = as_decimal(maker, literal);
    if (!exact || !tc_type_is_decimal(exact->type) || count > 2)
        return exact ? literal : NULL;
    /* A DECIMAL that varies takes only a constant number of places. */
    if (count == 2 && exact->kind != TC_EXPR_CONSTANT && arguments[1]->kind != TC_EXPR_CONSTANT)
        return literal;
    exact = tc_expr_call(maker, function->name, (const tc_expr *[]){exact, arguments[count - 1]},
                         count);
    if (exact && exact->kind != TC_EXPR_CONSTANT && !exact->has_columns)
        return literal;
    return with_origin(maker, tc_expr_cast(maker, exact, TC_TYPE(DOUBLE)), exact);
}
