#include "functions/expr/coerce.h"

#include "data/types/array.h"
#include "functions/scalar/decimal_type.h"

int tc_widening_cost(tc_type from, tc_type to)
{
    if (tc_type_equal(from, to))
        return 0;
    const tc_type_info *source = tc_type_of(from), *target = tc_type_of(to);
    if (from.id == TC_TYPE_ARRAY && to.id == TC_TYPE_ARRAY)
        return tc_widening_cost(tc_element_type(from), tc_element_type(to));
    /* Even one without places would come to divide as an integer. */
    if (tc_type_is_decimal(from) && to.id == TC_TYPE_INT128)
        return -1;
    if (target->family == TC_FAMILY_DECIMAL)
        return tc_type_is_exact(from) && tc_exact_type_holds(to, from) ? 4 : -1;
    if (source->family == target->family && tc_type_is_number(from))
        return target->width > source->width ? (int)(to.id - from.id) : -1;
    if (tc_type_is_exact(from) && to.id == TC_TYPE_DOUBLE)
        return 5;
    /* Nothing widens from TIMESTAMPTZ or TIMESTAMP_NS: the zone or the last digits would go. */
    if ((from.id == TC_TYPE_DATE || from.id == TC_TYPE_TIMESTAMP) &&
        target->family == TC_FAMILY_TIME && to.id > from.id)
        return (int)(to.id - from.id);
    return -1;
}

static void count_digits(tc_unifier *unifier, const tc_expr *value)
{
    tc_type own;
    if (!tc_expr_decimal_type(value, &own)) {
        unifier->has_float |= value->type.id != TC_TYPE_NULL;
        return;
    }
    const bool is_large_integer = value->type.id == TC_TYPE_INT128;
    unifier->has_large_integer |= is_large_integer;
    unifier->has_decimal |= is_large_integer || tc_type_is_decimal(value->type);
    unifier->has_point |= value->numeral || tc_type_is_decimal(value->type);
    if (!is_large_integer)
        unifier->whole_digits = TC_MAX(unifier->whole_digits, tc_whole_digits(own));
    unifier->scale = TC_MAX(unifier->scale, own.scale);
}

bool tc_unifier_add(tc_unifier *unifier, const tc_expr *value)
{
    const tc_type known = unifier->type;
    if (tc_expr_is_open(value))
        unifier->has_untyped |= value->is_untyped;
    else if (known.id == TC_TYPE_NULL || tc_widening_cost(known, value->type) >= 0)
        unifier->type = value->type;
    else if (tc_widening_cost(value->type, known) >= 0)
        unifier->type = known;
    else if (tc_type_is_number(known) && tc_type_is_number(value->type))
        unifier->type = TC_TYPE(DOUBLE);
    else
        return false;
    if (unifier->has_untyped || (known.id != TC_TYPE_NULL && value->type.id != TC_TYPE_NULL &&
                                 known.domain != value->type.domain))
        unifier->type.domain = TC_DOMAIN_NONE;
    count_digits(unifier, value);
    return true;
}

tc_status tc_unifier_require(tc_unifier *unifier, const tc_expr *value, const char *place,
                             tc_error *err)
{
    if (tc_unifier_add(unifier, value))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH, "%s cannot mix %s and %s",
                    place, tc_type_name(unifier->type), tc_type_name(value->type));
    tc_error_hint(err, "cast one of them, as in x::%s", tc_type_name(unifier->type));
    err->sql_position = value->sql_position;
    return TC_ERR_QUERY;
}

static unsigned shared_whole_digits(const tc_unifier *unifier)
{
    const unsigned large = unifier->has_large_integer ? tc_whole_digits(TC_TYPE(INT128)) : 0;
    return TC_MAX(unifier->whole_digits, large);
}

bool tc_unifier_narrows(const tc_unifier *unifier)
{
    return unifier->has_decimal && !unifier->has_float &&
           shared_whole_digits(unifier) + unifier->scale > TC_MAX_PRECISION;
}

tc_type tc_unifier_result(const tc_unifier *unifier)
{
    if (unifier->has_decimal && unifier->has_float)
        return TC_TYPE(DOUBLE);
    if (unifier->has_decimal) {
        const bool is_large_integer =
            unifier->has_large_integer && !unifier->has_point &&
            tc_exact_type_holds(TC_TYPE(INT128),
                                tc_decimal_with(unifier->whole_digits, unifier->scale));
        return is_large_integer ? TC_TYPE(INT128)
                                : tc_decimal_with(shared_whole_digits(unifier), unifier->scale);
    }
    const bool is_text = unifier->type.id == TC_TYPE_NULL && unifier->has_untyped;
    return is_text ? TC_TYPE(STRING) : unifier->type;
}
